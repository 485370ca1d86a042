"""What a command excuses. A command that was refused is not in the model, so it excuses nothing."""

from collections.abc import Iterator
from math import inf

from gridquake.history.events import UNDONE_BY, HostCommand
from gridquake.invariants.breach import Breach
from gridquake.invariants.excuses.excuse import Excuse, Excuses, aftermath_s
from gridquake.invariants.excuses.faults import crashes_before_durable, outage
from gridquake.invariants.model.daemons import Absence
from gridquake.invariants.model.jobs import Job
from gridquake.invariants.model.orders import Order, Orders
from gridquake.invariants.world import World


def cancel(world: World, breach: Breach) -> Excuses:
    """A job that is cancelled may be ended from then on."""
    return (_excuse(order, inf) for _, order in _on_jobs(world, breach, "cancel"))


def acknowledged_cancel(world: World, breach: Breach) -> Excuses:
    """A cancelled job that had not ended must end within `effect_time`. That stricter promise replaces this one."""
    for job, order in _on_jobs(world, breach, "cancel"):
        is_binding = order.state == "acknowledged" and job.state not in ("succeeded", "failed")
        if is_binding and order.answer and not any(crashes_before_durable(world, order.answer)):
            yield _excuse(order, inf)


def hold(world: World, breach: Breach) -> Excuses:
    """A hold may end an attempt, even one that was still on its way. The release then asks for another attempt."""
    for job, order in _on_jobs(world, breach, "hold"):
        undo = order.undone_by(job.orders, "release")
        after_s = 0 if undo is job.idle_release else aftermath_s(world)
        yield _excuse(order, undo.ended_at + after_s if undo else inf)


def suspend(world: World, breach: Breach) -> Excuses:
    """A job that is suspended as it is launched starts late, and some schedulers lend out a suspended job's slot."""
    for job, order in _on_jobs(world, breach, "suspend"):
        undo = order.undone_by(job.orders, "continue")
        if not undo or breach.since <= undo.ended_at + aftermath_s(world):
            yield _excuse(order, inf)


def release(world: World, breach: Breach) -> Excuses:
    """A person who releases a job has asked for a fresh round of attempts."""
    return (_excuse(order, order.ended_at) for _, order in _on_jobs(world, breach, "release"))


def host_put_back(world: World, breach: Breach) -> Excuses:
    """An admin who puts a host back into service has asked for a fresh round of attempts on that host."""
    return (_excuse(order, order.ended_at) for _, order in _on_hosts(world, breach, *UNDONE_BY.values()))


def reconfigure(world: World, breach: Breach) -> Excuses:
    """A cluster that reads its settings again may pause for `recovery_time`, and may give bad hosts another chance."""
    pause_s = world.limits["recovery_time"] if breach.kind == "stuck" else 0
    for order in reversed(world.commands.cluster_wide):
        yield _excuse(order, order.ended_at + pause_s)
        # The older orders had ended before this order was sent.
        if order.sent_at <= breach.until and order.oldest_open == order.sent:
            return


def ordered_restart(world: World, breach: Breach) -> Excuses:
    """Daemons may exit for a command that the scheduler carries out by restarting them."""
    for order in world.commands.cluster_wide:
        if isinstance(order.command, HostCommand) and order.command.restarts:
            yield _excuse(order, order.command.latest + world.limits["recovery_time"])


def removal(world: World, breach: Breach) -> Excuses:
    """A host that is removed may end its jobs and its daemons. An attempt that was on its way may be ended later."""
    for orders, order in _on_hosts(world, breach, "remove"):
        added_at = undo.ended_at if (undo := order.undone_by(orders, "add")) else inf
        submissions = (world.job(name).submission for name in breach.jobs)
        was_there = any(not it or it.earliest <= added_at for it in submissions)
        yield _excuse(order, added_at + (aftermath_s(world) if was_there else 0))


def slipped_past_a_drain(world: World, breach: Breach) -> Excuses:
    """An attempt that was on its way when its host was closed may be turned back as soon as it has started."""
    start, submission = breach.remembered[0], world.job(breach.jobs[0]).submission
    for _, order in _on_hosts(world, breach, "drain", "shutdown"):
        was_on_its_way = order.sent_at < start.latest and start.earliest <= order.ended_at + world.limits["start_time"]
        if was_on_its_way and submission and submission.earliest <= order.ended_at:
            yield _excuse(order, start.latest + world.limits["effect_time"])


def closed_host(world: World, breach: Breach) -> Excuses:
    """A host takes no jobs from a drain, shutdown or removal until it is put back and has had `recovery_time`."""
    (host,) = breach.hosts
    for orders, order in _on_hosts(world, breach, *UNDONE_BY):
        assert isinstance(order.command, HostCommand)
        undo = order.undone_by(orders, UNDONE_BY[order.command.verb])
        is_back = undo and undo.answer and not any(crashes_before_durable(world, undo.answer))
        back_at = undo.ended_at if undo and is_back else inf
        if order.verb == "shutdown":
            # A `start` need not call off a shutdown that is under way.
            back_at = max(back_at, min((it.until for it in world.daemons.absences(host, order.sent_at)), default=inf))
        yield _excuse(order, back_at + world.limits["recovery_time"])


def shutdown(world: World, breach: Breach) -> Excuses:
    """Each daemon of a host that is told to shut down may exit once."""
    for orders, order, _ in _shutdowns(world, breach):
        if not order.is_called_off and not order.undone_by(orders, "start"):
            yield _excuse(order, inf)


def shutdown_obeyed_late(world: World, breach: Breach) -> Excuses:
    """A shutdown that a kill or a `start` has called off may still be obeyed, as soon as the host is idle.

    A daemon that obeys stays down until somebody starts it. A daemon that comes back by itself has crashed.
    """
    (host,) = breach.hosts
    for orders, order, absence in _shutdowns(world, breach):
        is_started = any(it.verb == "start" and it.answered > order.sent for it in orders)
        is_rebooted = any(
            its.fault.nature.kills and host in its.fault.hosts and its.began_at <= absence.until
            for its in world.disturbances.lasting_until(absence.since)
        )
        if not absence.start or is_started or is_rebooted:
            since_the_order = Breach("exit", "", order.sent_at, breach.until, hosts=world.services.agents)
            busy_until = [order.ended_at, world.attempts.last_gone_at.get(host, -inf)]
            busy_until += [excuse.until for excuse in outage(world, since_the_order)]
            yield _excuse(order, max(busy_until) + aftermath_s(world) if order.answer else inf)


def _shutdowns(world: World, breach: Breach) -> Iterator[tuple[Orders, Order, Absence]]:
    """Yields each shutdown that the daemon had not obeyed before this exit, with the absence that the exit began."""
    (host,) = breach.hosts
    for orders, order in _on_hosts(world, breach, "shutdown"):
        absences = world.daemons.absences(host, min(order.sent_at, breach.since))
        absence, *earlier = (it for it in absences if it.daemon == breach.daemon and it.since <= breach.since)
        exits = (it.exit for it in earlier if it.exit and it.exit.earliest > order.sent_at)
        if all(_was_struck(world, host, it.earliest, it.latest) for it in exits):
            yield orders, order, absence


def _was_struck(world: World, host: str, since: float, until: float) -> bool:
    recent = world.disturbances.lasting_until(since - world.limits["recovery_time"])
    lethal = (its for its in recent if its.fault.nature.starves or (its.fault.nature.kills and its.healed_at >= since))
    return any(host in its.fault.hosts and its.began_at <= until for its in lethal)


def _on_jobs(world: World, breach: Breach, verb: str) -> Iterator[tuple[Job, Order]]:
    return ((job, order) for job in map(world.job, breach.jobs) for order in job.orders if order.verb == verb)


def _on_hosts(world: World, breach: Breach, *verbs: str) -> Iterator[tuple[Orders, Order]]:
    of_each = filter(None, map(world.commands.on_host.get, breach.hosts))
    return ((orders, order) for orders in of_each for order in orders if order.verb in verbs)


def _excuse(order: Order, until: float) -> Excuse:
    return Excuse(str(order.command), order.sent_at, until, order.command)
