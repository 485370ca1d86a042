"""The ledger of excuses, and the weighing of a breach against it. No other code decides what is excused."""

from collections.abc import Callable, Iterator
from math import inf
from typing import NamedTuple, get_args

from gridquake.invariants.breach import ENDINGS, Breach, Kind
from gridquake.invariants.excuses import cluster, commands, faults, unknowns
from gridquake.invariants.excuses.excuse import Excuse, Excuses
from gridquake.invariants.world import World

Source = Callable[[World, Breach], Excuses]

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
_POLICY: tuple[Kind, ...] = (*ENDINGS, "stuck", "passed-over", "slot-in-use")

# Each excuse, with the kinds of breach that it covers. Of two that both apply, reports name the first.
LEDGER: dict[Source, tuple[Kind, ...]] = {
    commands.cancel: (*ENDINGS, "unexplained-requeue"),
    commands.acknowledged_cancel: ("mismatch",),
    commands.hold: (*ENDINGS, "forbidden-rerun"),
    commands.suspend: ("late-start-on-closed-host", "slot-in-use"),
    commands.release: ("job-retried",),
    commands.removal: (*ENDINGS, "exit"),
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
    faults.fault_on_the_host: ENDINGS,
    faults.long_outage: ENDINGS,
    faults.not_yet_durable: tuple(kind for kinds in get_args(Kind) for kind in get_args(kinds)),
    cluster.daemon_starting: ("silence",),
    cluster.daemon_away: ("stuck", "unused-host"),
    cluster.master_restarted: ("host-retried",),
    cluster.crash: ENDINGS,
    cluster.preemption: ENDINGS,
    cluster.other_part_ended: ("kill", "kill-on-drained-host"),
    cluster.backfill: ENDINGS,
    cluster.failed_launch: ("unused-host",),
    cluster.broken_host: ("unused-host",),
    cluster.room_for_a_wider_job: ("stuck",),
    unknowns.shown_closed: ("unused-host",),
    unknowns.starved_host: ("unused-host",),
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
    def __init__(self, world: World, *, with_guesses: bool) -> None:
        self._world = world
        self._with_guesses = with_guesses
        self._by_kind: dict[Kind, list[tuple[Source, str]]] = {}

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
        if breach.limits is None:
            weighing = Weighing(inf, breach.since)
            for excuse, name in self._excuses(breach):
                if not excuse.lacks_s:
                    return Weighing(-inf, inf, excuse, name)
                weighing = Weighing(excuse.lacks_s, breach.since, excuse, name)
            return weighing
        # The clock runs in the gaps between the excuses.
        allowed_s = sum(map(self._world.limits.__getitem__, breach.limits))
        gap, gaps = Weighing(0, breach.since), []
        for excuse, name in sorted(self._excuses(breach), key=lambda it: it[0].since):
            if breach.is_one_event and (overrun_s := excuse.since - gap.counted_from - allowed_s) > 0:
                gaps.append(gap._replace(overrun_s=overrun_s))
            if excuse.until > gap.counted_from or not gap.excuse:
                gap = Weighing(0, excuse.until, excuse, name)
        gaps.append(gap._replace(overrun_s=breach.until - gap.counted_from - allowed_s))
        return max(gaps, key=lambda it: it.overrun_s)

    def _excuses(self, breach: Breach) -> Iterator[tuple[Excuse, str]]:
        """Yields the excuses that fall into the time of the breach, each with its name."""
        for source, name in self._sources(breach.kind):
            for excuse in source(self._world, breach):
                is_in_time = excuse.since <= breach.until and excuse.until >= breach.since
                if is_in_time and (self._with_guesses or not excuse.is_a_guess):
                    yield excuse, name

    def _sources(self, kind: Kind) -> list[tuple[Source, str]]:
        if kind not in self._by_kind:
            is_durable_at_once = self._world.limits["durable_time"] == 0
            self._by_kind[kind] = [
                (source, source.__name__.replace("_", "-"))
                for source, kinds in LEDGER.items()
                if kind in kinds and not (source is faults.not_yet_durable and is_durable_at_once)
            ]
        return self._by_kind[kind]
