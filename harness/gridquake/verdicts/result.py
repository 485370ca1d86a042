"""The result of a run or a check, as `result.json` holds it."""

from typing import Literal

from msgspec import Struct

from gridquake.figures.model import Figures
from gridquake.history.events import Sign
from gridquake.history.promises import Promise
from gridquake.invariants.results import Excused, Finding, Violation
from gridquake.verdicts.incident import Incident

Verdict = Literal["passed", "violated", "inconclusive", "unsupported", "error"]
FORMAT_VERSION = 1
# Of one invariant's violations in logs.
MOST_LISTED = 100


class Reading(Struct):
    """What gridquake made of one file. A file with no format was passed over."""

    file: str
    format: str = ""
    lines: int = 0
    understood: int = 0


class Result(Struct, kw_only=True):
    gridquake_result: int = FORMAT_VERSION
    name: str
    case: dict[str, str] = {}
    verdict: Verdict
    # Why it is neither passed nor violated.
    reason: str = ""
    violations: list[Violation] = []
    # Whether every violation is an accepted finding, and nothing else is amiss. Such a run fails no command.
    accepted: bool = False
    # Whether every step was carried out.
    completed: bool = False
    # Of a run whose violations are all accepted: what kept it from its later steps.
    stopped_by: str = ""
    # For each earlier try that a busy test machine left inconclusive: its reason.
    earlier_tries: list[str] = []
    invariants: list[Finding] = []
    # What would have been a violation, but for a fault or a command that explains it.
    excused: list[Excused] = []
    # What may have been a violation, but the test did something whose effect gridquake cannot know.
    not_judged: list[Excused] = []
    promises: dict[str, Promise] = {}
    # For each daemon, by host, the version that it gave.
    versions: dict[str, dict[str, str]] = {}
    # For each host, the bounds on how far its clock is ahead of the test machine's, in seconds.
    clock_skew: dict[str, tuple[float, float]] = {}
    images: dict[str, str] = {}
    load: Figures | None = None
    dir: str | None = None
    # Of a live run.
    scheduler: str | None = None
    runtime: str | None = None
    seed: int | None = None
    # The choices that change what was tested, such as `defect` and `hosts`.
    choices: dict[str, str] = {}
    # What the scheduler's folder puts into the build: its `image`, `packages` and each setting of `config`.
    made_with: dict[str, str] = {}
    gridquake_version: str | None = None
    # When it ended, in Unix time, and how long it took.
    ended_at: float | None = None
    took_s: float | None = None
    replay: str | None = None
    # The name of its cluster, if that was kept.
    kept: str | None = None
    # A digest of the files and choices that it was made from.
    inputs: str | None = None
    # A digest of the test alone, whatever it was run on.
    script: str | None = None
    # The share of a suite that it was run in, such as `2/4`.
    shard: str | None = None
    # Of a finding of `explore`: its shrunk scenario, and in how many of how many more runs that showed it.
    scenario_file: str | None = None
    reproduced: tuple[int, int] | None = None
    # Of a check: the file that was read, and what was made of it.
    file: str | None = None
    reading: list[Reading] = []
    # What went wrong, worst first.
    incidents: list[Incident] = []
    # Release 0.1.0 saved these in place of incidents.
    oddities: list[Sign] = []
    # For each invariant with more violations than are listed: how many more.
    more_violations: dict[str, int] = {}

    def fail_for(self, trouble: str) -> None:
        """The harness has failed. A violation still stands."""
        reasons = self.reason.splitlines() if self.verdict == "error" or self.violations else []
        self.reason, self.accepted = "\n".join(dict.fromkeys([*reasons, *trouble.splitlines()])), False
        self.verdict = "violated" if self.violations else "error"
