"""What the judge says of a history. These are saved in `result.json`."""

from typing import Literal

from msgspec import Struct

from gridquake.history.events import AnyEvent


class Violation(Struct):
    invariant: str
    promise: str
    subject: str
    message: str
    evidence: list[AnyEvent]
    # What is known of the violation in the stock build, and why the user has accepted it.
    stock: str = ""
    accepted: str = ""
    # For a violation in a log: the built-in scenarios that try the same thing in a test cluster.
    scenarios: list[str] = []
    # Which way the invariant was broken. It is empty for a project's own invariant, and in results of older releases.
    kind: str = ""
    # What tells it from other violations of its kind, such as the command's verb or the daemon's name.
    detail: str = ""
    # The jobs and hosts that the violation is about, and the limits that it was judged by.
    jobs: list[str] = []
    hosts: list[str] = []
    limits: list[str] = []


class Excused(Struct):
    """Something that would have been a violation, and the reason why it is not."""

    invariant: str
    subject: str
    message: str
    # The name of the excuse in the ledger, and what it was in this run.
    excuse: str
    reason: str
    # When it happened, in seconds on the history's clock.
    at: float


class Finding(Struct, omit_defaults=True):
    """One invariant's answer. It is `doubtful` if a promise is broken, but the scheduler may not be to blame."""

    invariant: str
    status: Literal["violated", "doubtful", "held", "untested"]
    triggered: int = 0
    reason: str = ""
    # Whether the only doubt is that the test machine stalled.
    is_stalled: bool = False
