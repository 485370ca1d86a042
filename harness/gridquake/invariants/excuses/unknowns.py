"""What the history cannot show. A breach that only one of these could explain is reported as not judged."""

from math import inf

from gridquake.history.events import Event
from gridquake.invariants.breach import Breach
from gridquake.invariants.excuses.excuse import Excuse, Excuses
from gridquake.invariants.world import World


def shell_command(world: World, breach: Breach) -> Excuses:
    """A command of the test's own may change how its jobs and hosts are treated, from the moment that it runs."""
    for event in world.commands.shell_commands:
        if (touched := event.touches) is None:
            advice = "; if the command only looks, give the step `touches: nothing`"
            yield _guess(f"the test ran a command of its own on {event.host}{advice}", event.earliest, event)
        elif (
            not set(touched.jobs).isdisjoint(breach.jobs)
            or any(map(world.services.is_vital, touched.hosts))
            # A job that waits is judged by the hosts that it could have used, which are parts of its breach.
            or (breach.kind != "stuck" and not set(touched.hosts).isdisjoint(breach.hosts))
        ):
            names = ", ".join([*touched.jobs, *touched.hosts][:5])
            yield _guess(f"the test ran a command of its own that touches {names}", event.earliest, event)


def native_options(world: World, breach: Breach) -> Excuses:
    """Options in the scheduler's own syntax may give a job any policy, such as a time limit or a later start."""
    for job in map(world.job, breach.jobs):
        if job.submission and job.submission.has_options:
            advice = "if they do not change when the job runs or ends, give the step `touches: nothing`"
            yield _guess(f"job {job.name} has options in the scheduler's own syntax; {advice}", -inf, job.submission)


def room_for_native_options(world: World, breach: Breach) -> Excuses:
    """A job with native options may need a whole host. The scheduler may also keep hosts free while that job waits."""
    (host,) = breach.hosts
    for submission in world.commands.unusual_submissions:
        for job in filter(None, map(world.jobs.get, submission.jobs if submission.has_options else ())):
            is_on_hosts = job.processes or job.state in ("running", "suspended")
            if (is_on_hosts or job.state == "queued") and host in world.attempts.hosts_of(job):
                yield _guess(f"job {job.name} has native options, and may need all of {host}", -inf, submission)
                return


def trait(world: World, breach: Breach) -> Excuses:
    """Each scheduler carries out a trait in its own way, which may make the job wait."""
    for job in map(world.job, breach.jobs):
        if job.traits:
            yield _guess(f"job {job.name} has the trait {job.traits[0]}", -inf, job.submission)


def other_users(world: World, breach: Breach) -> Excuses:
    """On a shared cluster there are jobs and commands that the history does not show."""
    if world.shared:
        yield _guess("other people use the cluster too", -inf)


def shown_closed(world: World, breach: Breach) -> Excuses:
    """A scheduler may take a host out of service for a reason of its own, which the history does not show."""
    (host,) = breach.hosts
    if event := world.hosts.shown_closed.get(host):
        yield _guess(f"the scheduler shows {host} as out of service", event.earliest, event)


def starved_host(world: World, breach: Breach) -> Excuses:
    """A scheduler may keep a host that a fault has starved out of use, until a job is seen to start there again."""
    (host,) = breach.hosts
    for its in world.disturbances.lasting_until(world.attempts.launched_at.get(host, -inf)):
        if its.fault.nature.starves and host in its.fault.hosts:
            yield _guess(f"no job has started on {host} since {its.fault.name} struck there", its.began_at, its.fault)


def _guess(reason: str, since: float, evidence: Event | None = None) -> Excuse:
    return Excuse(reason, since, inf, evidence, is_a_guess=True)
