"""The figures of a load run, as `result.json` stores them. Times are in seconds."""

from math import ceil

from msgspec import Struct

from gridquake.history.jsonl import Replay


class Spread(Struct):
    count: int
    # The number of commands that were not acknowledged, or of jobs that never started or finished. Such a job counts
    # with the time that it had waited.
    failed: int
    p50: float
    p95: float
    p99: float
    max: float

    @classmethod
    def of(cls, samples: list[tuple[float, bool]]) -> "Spread":
        """Takes one or more samples. Each sample is a time, and whether the command or job succeeded."""
        return cls(len(samples), sum(not is_good for _, is_good in samples), *_ranks([took for took, _ in samples]))

    @classmethod
    def of_commands(cls, samples: list[tuple[float, bool]], reply_time_s: float) -> "Spread | None":
        """Returns the spread of commands' times, in which a failed command may raise a figure but never lower it.

        A failure shows only that no good answer came sooner. If all commands failed, only the commands that took longer
        than `reply_time` are timed.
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
    """The resources that all the daemons of one name used together."""

    cores: float
    most_memory_bytes: int


class Stage(Struct, kw_only=True):
    name: str
    since: float
    until: float
    # The number of turns offered each second, and the number of turns that were never taken.
    rate: float | None = None
    missed: int = 0
    # The times of each command, of all commands as `command`, and of `start` and `finish`, which count from the submit.
    times: dict[str, Spread] = {}
    # The number of acknowledged submits each second, and of jobs that ran to their end each second.
    submits: float = 0
    finished: float = 0
    failed_share: float = 0
    mean_queue: float = 0
    longest_queue: int = 0
    # How much longer jobs waited in the last third of the stage than in the first third.
    wait_growth: float = 0
    # The share of the time for which submits were held at the cap on outstanding jobs.
    capped_share: float = 0
    daemons: dict[str, Usage] = {}
    # Why the load generator, or its machine, was the limit.
    limited_by: str = ""
    # The thresholds that the stage broke.
    broken: list[str] = []
    # How much each of the main figures differed between the quarters of the stage.
    noise: dict[str, float] = {}

    @property
    def is_capped(self) -> bool:
        return self.capped_share > 0.05

    @property
    def fell_short(self) -> bool:
        """Whether more than 1% of the stage's turns were missed."""
        return self.missed > 1 + 0.01 * (self.rate or 0) * (self.until - self.since)


class Window(Struct):
    """A short part of the run, for plots."""

    since: float
    until: float
    # The main figures, with the names and the units that thresholds use.
    figures: dict[str, float]


class Figures(Struct, kw_only=True):
    stages: list[Stage]
    windows: list[Window] = []
    thresholds: list[str] = []
    # The time from a fault's healing until the cluster worked as before. None means no recovery, or no fault.
    recovery_s: float | None = None
    # The highest rate that held in a ramp.
    highest_rate: float | None = None
    replay: Replay | None = None


def describe_replay(replay: Replay) -> str:
    return f"the trace is replayed at {round(replay.speed, 3):,.10g} times its own speed"
