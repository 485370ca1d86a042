"""The ledger of excuses, and the weighing of a breach against it. No other code decides what is excused."""

from collections.abc import Callable
from math import inf
from typing import NamedTuple, get_args

from gridquake.invariants.breach import Breach, Kind
from gridquake.invariants.excuses import cluster, commands, faults, unknowns
from gridquake.invariants.excuses.excuse import Excuse, Excuses
from gridquake.invariants.world import World

Source = Callable[[World, Breach], Excuses]

# An attempt was ended, or its result was not kept.
_ENDINGS: tuple[Kind, ...] = ("kill", "kill-on-drained-host", "result-thrown-away")
# Work that needs the cluster to be in order.
_WORK: tuple[Kind, ...] = (
    "idle-claim",
    "command-ignored",
    "rerun-while-suspended",
    "command-trial",
    "job-for-closed-host",
    "late-start-on-closed-host",
    "kill-on-drained-host",
    "restart-after-shutdown",
    "stayed-up",
    "overlap",
    "unlisted",
    "mismatch",
    "false-success",
    "stuck",
    "passed-over",
    "slot-in-use",
    "unexplained-requeue",
)
# What a site's or a job's own policy could explain.
_POLICY: tuple[Kind, ...] = (*_ENDINGS, "stuck", "passed-over", "slot-in-use")

# Each excuse, with the kinds of breach that it covers. Of two that both apply, reports name the first.
LEDGER: dict[Source, tuple[Kind, ...]] = {
    commands.cancel: (*_ENDINGS, "unexplained-requeue"),
    commands.acknowledged_cancel: ("mismatch",),
    commands.hold: (*_ENDINGS, "forbidden-rerun"),
    commands.suspend: ("late-start-on-closed-host", "slot-in-use"),
    commands.release: ("job-retried",),
    commands.removal: (*_ENDINGS, "exit"),
    commands.shutdown: ("exit",),
    commands.shutdown_obeyed_late: ("exit",),
    commands.slipped_past_a_drain: ("kill",),
    commands.closed_host: ("unused-host",),
    commands.host_put_back: ("host-retried",),
    commands.reconfigure: ("host-retried", "stuck"),
    commands.ordered_restart: ("exit",),
    faults.outage: _WORK,
    faults.fault_on_the_daemon: ("silence",),
    faults.ordered_kill: ("exit",),
    faults.starved_daemon: ("exit",),
    faults.starved_host: ("unused-host",),
    faults.fault_on_the_host: _ENDINGS,
    faults.long_outage: _ENDINGS,
    faults.not_yet_durable: tuple(kind for kinds in get_args(Kind) for kind in get_args(kinds)),
    cluster.daemon_starting: ("silence",),
    cluster.daemon_away: ("stuck", "unused-host"),
    cluster.master_restarted: ("host-retried",),
    cluster.crash: _ENDINGS,
    cluster.preemption: _ENDINGS,
    cluster.other_part_ended: ("kill", "kill-on-drained-host"),
    cluster.backfill: _ENDINGS,
    cluster.failed_launch: ("unused-host",),
    cluster.broken_host: ("unused-host",),
    unknowns.shell_command: (*_POLICY, "unused-host"),
    unknowns.native_options: _POLICY,
    unknowns.room_for_native_options: ("unused-host",),
    unknowns.trait: ("stuck",),
    unknowns.other_users: ("stayed-up", "result-thrown-away"),
}


class Weighing(NamedTuple):
    # By how many seconds the promise is broken. The breach stands if this is above 0. Without a clock, it is infinite.
    overrun_s: float
    # When the clock started, after the last excuse.
    counted_from: float
    # The excuse that did the most for the scheduler, and its name.
    excuse: Excuse | None = None
    name: str = ""


class Ledger:
    def __init__(self, world: World, *, with_unknowns: bool) -> None:
        self._world = world
        self._with_unknowns = with_unknowns
        self._by_kind: dict[Kind, list[Source]] = {}

    def could_excuse(self, breach: Breach) -> bool:
        return bool(self._sources(breach.kind) or breach.parts)

    def weigh(self, breach: Breach) -> Weighing:
        whole = self._weigh_alone(breach)
        if not breach.parts_needed or whole.overrun_s == -inf:
            return whole
        parts, unexcused = [], 0
        for part in breach.parts:
            parts.append(weighing := self.weigh(part))
            unexcused += weighing.overrun_s > 0 and not weighing.excuse
            if unexcused == breach.parts_needed:
                break
        weakest = sorted(parts, key=lambda it: -it.overrun_s)[breach.parts_needed - 1]
        return min(whole, weakest, key=lambda it: it.overrun_s)

    def _weigh_alone(self, breach: Breach) -> Weighing:
        last = Weighing(inf, breach.since)
        for source in self._sources(breach.kind):
            for excuse in source(self._world, breach):
                if excuse.since > breach.until or excuse.until < last.counted_from:
                    continue
                name = source.__name__.replace("_", "-")
                if excuse.lacks_s:
                    last = Weighing(excuse.lacks_s, breach.since, excuse, name)
                elif breach.limits is None or excuse.until == inf:
                    return Weighing(-inf, inf, excuse, name)
                else:
                    last = Weighing(inf, excuse.until, excuse, name)
        if breach.limits is None:
            return last
        allowed_s = sum(map(self._world.limits.__getitem__, breach.limits))
        return Weighing(breach.until - last.counted_from - allowed_s, *last[1:])

    def _sources(self, kind: Kind) -> list[Source]:
        if kind not in self._by_kind:
            self._by_kind[kind] = [it for it, kinds in LEDGER.items() if kind in kinds and self._is_wanted(it)]
        return self._by_kind[kind]

    def _is_wanted(self, source: Source) -> bool:
        if source is faults.not_yet_durable:
            return self._world.limits["durable_time"] > 0
        return self._with_unknowns or source.__module__ != unknowns.__name__
