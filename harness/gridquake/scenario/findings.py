"""Findings that are already known, either because a team has accepted them or because a stock build has them."""

from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated

from gridquake.history.errors import unknown
from gridquake.invariants import INVARIANTS
from gridquake.scenario.model import label
from gridquake.scenario.versions import Versioned, read_versioned
from gridquake.scenario.yaml_file import Listed, Model, decode

KNOWN_FILE = "known-findings.yaml"
# The name under which a test's own broken expectation is reported.
EXPECTATION = "expectation"


@dataclass(kw_only=True)
class KnownFinding(Model):
    # The name of a scenario, or the label of one case. A `*` matches any text.
    scenario: str
    # The invariant that is violated, or `expectation` for a test's own expectation.
    invariant: Annotated[str, Listed((*INVARIANTS, EXPECTATION))]
    # The subject of the violation, such as a job or a host. A `*` matches any text.
    subject: str = "*"
    # Why this finding is accepted.
    reason: str

    def __post_init__(self) -> None:
        # A project's own invariants may have been added since this module was loaded.
        if self.invariant not in (accusers := (*INVARIANTS, EXPECTATION)):
            self.fail("invariant", unknown("invariant", self.invariant, accusers))
        if not self.reason.strip():
            self.fail("reason", "say why this finding is accepted")

    def __str__(self) -> str:
        return f"{self.invariant} in {self.scenario}" + ("" if self.subject == "*" else f", of {self.subject}")

    def is_about(self, name: str, case: dict[str, str]) -> bool:
        """Returns whether the finding is about this test. A Python test may be named without its file."""
        return any(_fits(self.scenario, it) for it in (name, label(name, case), name.split("::", 1)[-1]))

    def covers(self, invariant: str, subject: str) -> bool:
        return invariant == self.invariant and _fits(self.subject, subject)


@dataclass(kw_only=True)
class KnownFile(Versioned):
    """The accepted findings. An accepted finding does not make a command fail."""

    accepted: list[KnownFinding] = field(default_factory=list)


def load_known(path: Path) -> list[KnownFinding]:
    return decode(read_versioned(path), KnownFile).accepted


def _fits(pattern: str, text: str) -> bool:
    # A pattern that was copied from a page may have no-break spaces.
    pattern, text = (" ".join(it.split()) for it in (pattern, text))
    # Escape `[` and `?`, because they are plain text in a label.
    return fnmatchcase(text, pattern.replace("[", "[[]").replace("?", "[?]"))
