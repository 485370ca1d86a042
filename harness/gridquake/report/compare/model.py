"""A comparison, as `gridquake compare --json` prints it."""

from typing import Literal

from msgspec import Struct

# `maybe` means that the runs suggest the change, but are too few to confirm it.
FindingStatus = Literal["new", "worse", "maybe-new", "not-retested", "maybe-fixed", "fixed", "unchanged"]
LoadStatus = Literal["worse", "maybe-worse", "maybe-better", "better"]
Verdict = Literal["regression", "not-settled", "no-regression"]


class Count(Struct, frozen=True):
    """The number of runs that showed a finding, and the number of runs that could have shown it."""

    seen: int
    of: int

    def __str__(self) -> str:
        return f"{self.seen} of {self.of}"


class FindingChange(Struct, kw_only=True):
    status: FindingStatus
    scenario: str
    invariant: str
    example: str
    # The folder of the example's run.
    dir: str | None
    old: Count
    new: Count
    # Whether the counts include only runs in which the finding affected more jobs or hosts than in any old run.
    is_wider: bool = False
    # Why the user accepted the finding, in the runs that the example comes from.
    accepted: str = ""
    # How many runs of each build would settle the status, at the current rates.
    repeat: int | None = None


class Gap(Struct, kw_only=True):
    """Something that the old runs tested, but the new runs do not test."""

    scenario: str
    # None means the whole scenario.
    invariant: str | None = None
    reason: str
    # Whether the new runs test the invariant in other scenarios.
    is_made_up_for: bool = False


class Doubt(Struct):
    """A new run that settled nothing."""

    scenario: str
    reason: str
    dir: str | None


class LoadChange(Struct, kw_only=True):
    status: LoadStatus
    scenario: str
    stage: str
    figure: str
    # The medians over the runs. None means that the scheduler never recovered.
    old: float | None
    new: float | None
    noise: float
    runs: tuple[int, int]
    # Why the change is not certain.
    doubt: str = ""


class Comparison(Struct, kw_only=True):
    verdict: Verdict
    # The builds in each folder.
    old: list[str]
    new: list[str]
    # How many scenarios have a verdict in both folders.
    compared: int
    findings: list[FindingChange]
    no_longer_tested: list[Gap]
    not_conclusive: list[Doubt]
    load: list[LoadChange]
    # The limits that differ between the two builds.
    limits: list[str]
    # The base images, packages, settings and versions that differ.
    builds: list[str] = []
    # The scenarios whose own steps differ.
    rewritten: list[str] = []
