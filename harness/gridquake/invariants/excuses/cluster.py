"""What the cluster's own state excuses: its daemons' restarts, its bad hosts, and the reasons that it gives."""

from collections.abc import Iterator
from itertools import takewhile
from math import inf

from gridquake.invariants.breach import Breach
from gridquake.invariants.excuses import commands, faults
from gridquake.invariants.excuses.excuse import Excuse, Excuses, aftermath_s
from gridquake.invariants.model.daemons import Absence
from gridquake.invariants.world import World

# Together, these are all the reasons that a daemon may have for an exit.
REASONS_TO_EXIT = (
    faults.ordered_kill,
    faults.starved_daemon,
    commands.shutdown,
    commands.shutdown_obeyed_late,
    commands.removal,
    commands.ordered_restart,
)


def daemon_starting(world: World, breach: Breach) -> Excuses:
    """A daemon that has just started has `recovery_time` to open its port."""
    (host,) = breach.hosts
    if absence := world.daemons.last_absence(host, breach.daemon or ""):
        yield _away(host, absence, world.limits["recovery_time"])


def daemon_away(world: World, breach: Breach) -> Excuses:
    """No job starts on a host whose daemon is down, and none at all while a vital daemon is down."""
    for host, absence in _absences(world, breach):
        if breach.kind == "unused-host" or world.services.is_vital(host):
            yield _away(host, absence, world.limits["recovery_time"])


def master_restarted(world: World, breach: Breach) -> Excuses:
    """A scheduler need not save which hosts are resting, so a new master or a backup may try a bad host afresh."""
    for host, absence in () if world.from_logs else _absences(world, breach):
        if world.services.is_vital(host):
            if absence.start:
                yield _away(host, absence, 0)
            if world.services.standbys:
                yield _away(host, absence, 0)._replace(until=absence.since + aftermath_s(world))


def crash(world: World, breach: Breach) -> Excuses:
    """A daemon that crashes may take jobs with it. The crash itself is the violation."""
    for host, absence in _absences(world, breach):
        if (exit_ := absence.exit) and breach.remembered[0].earliest <= absence.until:
            its = Breach("exit", "", exit_.earliest, exit_.latest, hosts=(host,), daemon=absence.daemon)
            reasons = (it for source in REASONS_TO_EXIT for it in source(world, its))
            if not any(it.since <= its.until and its.since <= it.until for it in reasons):
                # The watcher may see the job go before it sees the daemon go.
                since, until = exit_.earliest - world.limits["effect_time"], absence.until + aftermath_s(world)
                yield Excuse(f"the {absence.daemon} daemon on {host} crashed", since, until, exit_)


def preemption(world: World, breach: Breach) -> Excuses:
    """A scheduler may end an attempt to make room for another job, if the scheduler says so."""
    for event in world.job(breach.jobs[0]).stated_ends:
        if event.outcome == "preempted":
            until = event.latest + world.limits["effect_time"]
            yield Excuse(
                "the scheduler said that it preempted the job", event.earliest - aftermath_s(world), until, event
            )


def other_part_ended(world: World, breach: Breach) -> Excuses:
    """A job that spans hosts may be ended on all of them, once it has ended on one."""
    job, reason = world.job(breach.jobs[0]), "the job had ended on another of its hosts"
    for event in (*job.stated_ends, *job.part_exits):
        if job.spans > 1 and event.latest >= breach.remembered[0].earliest - world.limits["start_time"]:
            yield Excuse(reason, event.earliest - aftermath_s(world), event.latest + aftermath_s(world), event)


def backfill(world: World, breach: Breach) -> Excuses:
    """Backfill may be evicted at any time."""
    if "fetched-work" in world.job(breach.jobs[0]).traits:
        yield Excuse("the job is backfill", -inf, inf)


def failed_launch(world: World, breach: Breach) -> Excuses:
    """A host may rest for `retry_backoff` after a failed launch. Past `host_failure_cap`, it may rest for any time.

    Schedulers count failures in different ways, so a count that is not certainly past the cap makes only a guess.
    """
    (host,), limits, attempts = breach.hosts, world.limits, world.attempts
    # A job that starts just after a failure was already on its way, so it does not show that the rest is over.
    used_at = attempts.launched_at.get(host, -inf) - limits["start_time"]
    failures = attempts.failed_launches.get(host, ())
    if recent := list(takewhile(lambda it: it.latest >= used_at, reversed(failures))):
        reason, since, last = f"a job failed to launch on {host}", recent[-1].earliest, recent[0]
        yield Excuse(reason, since, last.latest + limits["retry_backoff"], last)
        if len(failures) > limits["host_failure_cap"]:
            is_a_guess = sum(it.outcome == "launch-failed" for it in recent) <= limits["host_failure_cap"]
            yield Excuse(reason, since, inf, last, is_a_guess=is_a_guess)


def broken_host(world: World, breach: Breach) -> Excuses:
    """The trait `launch-fails` sets a host up so that no job can start there during the whole run."""
    for submission in world.commands.unusual_submissions:
        if "launch-fails" in submission.traits and submission.host in (None, *breach.hosts):
            yield Excuse("the test has made the host unable to launch jobs", -inf, inf, submission)


def room_for_a_wider_job(world: World, breach: Breach) -> Excuses:
    """A scheduler may keep slots free for a waiting job that needs more hosts, if the cluster has that many hosts."""
    spans = world.job(breach.jobs[0]).spans
    for submission in world.commands.unusual_submissions:
        if spans < submission.spans <= len(world.hosts.slots):
            for job in filter(None, map(world.jobs.get, submission.jobs)):
                if job.state == "queued" and world.jobs.parents_have_succeeded(job):
                    yield Excuse(f"job {job.name} was waiting for {job.spans} hosts", -inf, inf, submission)


def _absences(world: World, breach: Breach) -> Iterator[tuple[str, Absence]]:
    """Yields the recent absences of the daemons that the breach's work depends on."""
    horizon = breach.since - aftermath_s(world)
    for host in world.daemons.hosts_with_absences():
        if host in breach.hosts or world.services.is_vital(host):
            yield from ((host, absence) for absence in world.daemons.absences(host, horizon))


def _away(host: str, absence: Absence, after_s: float) -> Excuse:
    reason = f"the {absence.daemon} daemon on {host} was down, or had just started"
    return Excuse(reason, absence.since, absence.until + after_s, absence.exit or absence.start)
