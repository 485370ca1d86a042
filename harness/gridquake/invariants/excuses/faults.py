"""What a fault excuses. A fault excuses only the work that depends on what the fault struck."""

from collections.abc import Iterator
from math import inf

from gridquake.history.events import Event
from gridquake.history.promises import show_amount
from gridquake.invariants.breach import ENDINGS, Breach
from gridquake.invariants.excuses.excuse import Excuse, Excuses, aftermath_s
from gridquake.invariants.model.faults import Disturbance
from gridquake.invariants.world import World


def outage(world: World, breach: Breach) -> Excuses:
    """Work may stand still while a fault disturbs it, and for `recovery_time` afterwards."""
    recovery_s = world.limits["recovery_time"]
    for its in world.disturbances.lasting_until(breach.since - recovery_s):
        if (since := world.disturbances.felt_since(its, breach.hosts)) <= breach.until:
            yield (excuse := _felt(world, breach, its, since, its.healed_at + recovery_s))
            # The other faults were healed earlier, so they cannot add to this excuse.
            if not (excuse.is_a_guess or breach.is_one_event):
                return


def fault_on_the_daemon(world: World, breach: Breach) -> Excuses:
    """A daemon need not answer while a fault is on its own host, or on a standby that may answer in its place.

    A bad link to some peers, or a bad name service, is no excuse for ignoring everyone else.
    """
    services = world.services
    # A request that was lost in the fault is given up only after twice `reply_time`.
    after_s = max(world.limits["recovery_time"], 2 * world.limits["reply_time"])
    for its in world.disturbances.lasting_until(breach.since - after_s):
        if its.fault.peers or its.fault.primitive == "names":
            continue
        if _is_on(its, breach):
            yield _excuse(its, its.began_at, its.healed_at + after_s)
        elif not services.standbys.isdisjoint(its.hosts) and not services.masters.isdisjoint(breach.hosts):
            yield _felt(world, breach, its, world.disturbances.stops_all_since(its), its.healed_at + after_s)


def ordered_kill(world: World, breach: Breach) -> Excuses:
    """Each time that a fault kills a daemon, the daemon may exit once."""
    (host,), faults = breach.hosts, world.disturbances

    def killers(since: float) -> list[Disturbance]:
        recent = dict.fromkeys([*faults.lasting_until(since), *faults.unconfirmed])
        return [its for its in recent if its.fault.nature.kills and its.fault.strikes(host, breach.daemon or "")]

    for its in killers(breach.since):
        struck_at = max((at for at in its.strikes if at <= breach.until), default=inf)
        strikes = sum(other is its or other.began_at <= breach.until for other in killers(struck_at))
        absences = (it for it in world.daemons.absences(host, struck_at) if it.daemon == breach.daemon)
        exits = sum(it.exit is not None and struck_at <= it.exit.latest and it.since <= breach.since for it in absences)
        if its.fault.may_repeat_unseen or exits <= strikes:
            yield _excuse(its, struck_at, inf)


def starved_daemon(world: World, breach: Breach) -> Excuses:
    """A daemon may give up when a fault takes away something that it needs, even a while after the healing."""
    (host,), recovery_s = breach.hosts, world.limits["recovery_time"]
    for its in world.disturbances.lasting_until(breach.since - recovery_s):
        if its.fault.nature.starves and its.fault.strikes(host, breach.daemon or ""):
            yield _excuse(its, its.began_at, its.healed_at + recovery_s)


def fault_on_the_host(world: World, breach: Breach) -> Excuses:
    """A fault on one of an attempt's own hosts may end the attempt. A fault of a link is an outage instead."""
    for its in world.disturbances.lasting_until(_horizon(world, breach)):
        if not its.fault.nature.is_between_hosts and _is_on(its, breach):
            yield _excuse(its, its.began_at, its.healed_at + aftermath_s(world))


def long_outage(world: World, breach: Breach) -> Excuses:
    """An outage of `outage_time` or more may end an attempt. Faults with no recovery between them are one outage."""
    felt: list[Disturbance] = []
    since, horizon = inf, _horizon(world, breach)
    for its in world.disturbances.lasting_until(-inf):
        if its.healed_at < min(horizon, since - world.limits["recovery_time"]):
            break
        if (felt_since := world.disturbances.felt_since(its, breach.hosts)) <= breach.until:
            felt.append(its)
            since = min(since, felt_since)
    if not felt:
        return
    promised_s = world.limits["outage_time"]
    lasted_s = round(min(felt[0].healed_at, breach.until) - since, 6)
    excuse = _felt(world, breach, felt[0], since, felt[0].healed_at + aftermath_s(world))
    if lasted_s >= promised_s or promised_s == inf:
        # A stall also stretches a fault that the test meant to be short.
        if promised_s < inf and lasted_s - world.coverage.stalled_s(since, since + lasted_s) < promised_s:
            reason = f"{excuse.reason}, and only stalls of the test machine made that last as long as outage_time"
            excuse = excuse._replace(reason=reason, is_a_guess=True)
        yield excuse
    else:
        lasted, promised = (show_amount(time, "seconds") for time in (lasted_s, promised_s))
        reason = f"faults elsewhere had lasted {lasted}, and outage_time is {promised}"
        yield excuse._replace(reason=reason, lacks_s=promised_s - lasted_s)


def not_yet_durable(world: World, breach: Breach) -> Excuses:
    """A scheduler may lose what it has not yet promised to have saved, if a fault kills a vital daemon.

    An attempt that outlives the aftermath may have been forgotten too, but the history does not show that.
    """
    for event in breach.remembered:
        for its in crashes_before_durable(world, event):
            reason = f"{its.fault.name} struck before durable_time had passed"
            is_late = breach.kind in ENDINGS and breach.since > its.healed_at + aftermath_s(world)
            yield Excuse(reason, -inf, inf, its.fault, is_a_guess=is_late)


def crashes_before_durable(world: World, event: Event) -> Iterator[Disturbance]:
    faults, durable_s = world.disturbances, world.limits["durable_time"]
    for its in faults.lasting_until(event.earliest) if durable_s else ():
        is_in_time = any(event.earliest <= at < event.latest + durable_s for at in its.strikes)
        if is_in_time and its.fault.nature.is_lethal and faults.stops_all_since(its) < inf:
            yield its


def _horizon(world: World, breach: Breach) -> float:
    """A fault that was healed before this time is too old to have ended the attempt, or was over before it began."""
    started_at = breach.remembered[0].earliest
    return max(breach.since - aftermath_s(world), started_at - world.limits["recovery_time"])


def _is_on(its: Disturbance, breach: Breach) -> bool:
    return any(host in breach.hosts for host in its.fault.hosts)


def _felt(world: World, breach: Breach, its: Disturbance, since: float, until: float) -> Excuse:
    """A fault on a standby stops the work only if the standby leads, and that is certain only while no master is up."""
    excuse, services = _excuse(its, since, until), world.services
    if services.standbys.isdisjoint(its.hosts) or not its.hosts <= services.standbys:
        return excuse
    absences = (it for host in services.masters for it in world.daemons.absences(host, since))
    if any(it.since <= since for it in absences) or _is_on(its, breach):
        return excuse
    return excuse._replace(reason=f"{excuse.reason}, which may have been the leader", is_a_guess=True)


def _excuse(its: Disturbance, since: float, until: float) -> Excuse:
    return Excuse(f"the fault {its.fault.name} struck {its.fault.place}", since, until, its.fault)
