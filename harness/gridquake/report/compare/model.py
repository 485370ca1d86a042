"""A comparison, as `gridquake compare --json` prints it."""

from typing import Literal

from msgspec import Struct

# `maybe` is for what the runs point to, and are too few to settle.
FindingStatus = Literal["new", "worse", "maybe-new", "not-retested", "maybe-fixed", "fixed", "unchanged"]
LoadStatus = Literal["worse", "maybe-worse", "maybe-better", "better"]
Verdict = Literal["regression", "not-settled", "no-regression"]


class Count(Struct, frozen=True):
    """In how many runs a finding was seen, of those that could have shown it."""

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
    # Whether the counts are of runs in which it struck more jobs or hosts than in any old one.
    is_wider: bool = False
    # Why the user has accepted it, in the runs that the example is from.
    accepted: str = ""
    # How many runs of each build would settle it, at these rates.
    repeat: int | None = None


class Gap(Struct, kw_only=True):
    """Something that the old runs tested, and the new ones do not."""

    scenario: str
    # With none, it is the whole scenario.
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
    # Medians over the runs. None is a recovery that never came.
    old: float | None
    new: float | None
    noise: float
    runs: tuple[int, int]
    # Why it is not settled.
    doubt: str = ""


class Comparison(Struct, kw_only=True):
    verdict: Verdict
    # The builds in each folder.
    old: list[str]
    new: list[str]
    # How many scenarios have a verdict in both.
    compared: int
    findings: list[FindingChange]
    no_longer_tested: list[Gap]
    not_conclusive: list[Doubt]
    load: list[LoadChange]
    # Limits that the two were not held to alike.
    limits: list[str]
    # The base images, packages, settings and versions that differ.
    builds: list[str] = []
    # The scenarios whose own steps differ.
    rewritten: list[str] = []
