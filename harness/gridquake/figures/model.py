"""The figures, as `result.json` has them. Times are in seconds."""

from math import ceil

from msgspec import Struct

from gridquake.history.jsonl import Replay


class Spread(Struct):
    count: int
    # Commands that were not acknowledged. Or jobs that never got so far, which count for as long as they had waited.
    failed: int
    p50: float
    p95: float
    p99: float
    max: float

    @classmethod
    def of(cls, samples: list[tuple[float, bool]]) -> "Spread":
        """Takes at least one time, each with whether it ended well."""
        return cls(len(samples), sum(not is_good for _, is_good in samples), *_ranks([took for took, _ in samples]))

    @classmethod
    def of_commands(cls, samples: list[tuple[float, bool]], reply_time_s: float) -> "Spread | None":
        """A command that failed shows only that no good answer came sooner, so it may raise a time but not lower one.

        If all failed, there is nothing to raise, and only those that were waited for beyond `reply_time` are timed.
        """
        good = [took for took, is_good in samples if is_good]
        if not (timed := good or [took for took, _ in samples if took > reply_time_s]):
            return None
        ranks = map(max, _ranks(timed), _ranks([took for took, _ in samples]))
        return cls(len(samples), len(samples) - len(good), *ranks)


def _ranks(times: list[float]) -> list[float]:
    times = sorted(times)
    return [round(times[ceil(share * len(times)) - 1], 6) for share in (0.5, 0.95, 0.99, 1)]


class Usage(Struct):
    """Of all the daemons of one name."""

    cores: float
    most_memory_bytes: int


class Stage(Struct, kw_only=True):
    name: str
    since: float
    until: float
    # The turns a second that were offered, and how many were never taken.
    rate: float | None = None
    missed: int = 0
    # For each command, for all together as `command`, and for `start` and `finish`, which count from the submit.
    times: dict[str, Spread] = {}
    # Each a second: acknowledged submits, and jobs that ran to their end.
    submits: float = 0
    finished: float = 0
    failed_share: float = 0
    mean_queue: float = 0
    longest_queue: int = 0
    # How much longer jobs waited in its last third than in its first.
    wait_growth: float = 0
    # Of the time, for which submits were held at the cap on outstanding jobs.
    capped_share: float = 0
    daemons: dict[str, Usage] = {}
    # Why the load generator, or its machine, was the limit.
    limited_by: str = ""
    # The thresholds that it broke.
    broken: list[str] = []
    # For each of the chief figures, by how much it differed between the quarters of the stage.
    noise: dict[str, float] = {}

    @property
    def is_capped(self) -> bool:
        return self.capped_share > 0.05

    @property
    def fell_short(self) -> bool:
        """Whether more than one in a hundred of its turns were missed."""
        return self.missed > 1 + 0.01 * (self.rate or 0) * (self.until - self.since)


class Window(Struct):
    """A short part of the run, for plots."""

    since: float
    until: float
    # The chief figures, by the names and in the units that thresholds use.
    figures: dict[str, float]


class Figures(Struct, kw_only=True):
    stages: list[Stage]
    windows: list[Window] = []
    thresholds: list[str] = []
    # From a fault's healing until the cluster worked as before. None if it never did, or there was no fault.
    recovery_s: float | None = None
    # Of a ramp.
    highest_rate: float | None = None
    # Of a trace.
    replay: Replay | None = None


def describe_replay(replay: Replay) -> str:
    return f"the trace is replayed at {round(replay.speed, 3):,.10g} times its own speed"
