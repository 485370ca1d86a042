"""What a rule tells the judge: a promise seems to be broken, unless something excuses that."""

from collections.abc import Collection, Sequence
from typing import Literal

from msgspec import Struct

from gridquake.history.events import Event

# The ways in which a daemon or a host can break a promise.
HostKind = Literal[
    "exit",
    "silence",
    "growth",
    "idle-claim",
    "host-retried",
    "job-for-closed-host",
    "new-job-on-drained-host",
    "late-start-on-closed-host",
    "kill-on-drained-host",
    "restart-after-shutdown",
    "stayed-up",
    "oversubscribed",
]
# The ways in which the handling of a job can break a promise.
JobKind = Literal[
    "job-retried",
    "command-ignored",
    "command-undone",
    "rerun-while-suspended",
    "selectors-differ",
    "overlap",
    "unfenced",
    "start-after-success",
    "forbidden-rerun",
    "result-thrown-away",
    "unlisted",
    "id-given-again",
    "mismatch",
    "false-success",
    "stuck",
    "passed-over",
    "early-start",
    "kill",
]
# These are never reported alone. They are parts of another breach, or conditions of one.
PartKind = Literal["unused-host", "slot-in-use", "command-trial", "unexplained-requeue"]
Kind = HostKind | JobKind | PartKind
# An attempt was ended, or its result was not kept.
ENDINGS: tuple[Kind, ...] = ("kill", "kill-on-drained-host", "result-thrown-away")


class Breach(Struct, gc=False):
    kind: Kind
    # Such as `job early.3`. One subject gets at most one violation of each invariant.
    subject: str
    since: float
    until: float
    # The work that it is about. An excuse applies only if it concerns this work.
    jobs: Sequence[str] = ()
    hosts: Collection[str] = ()
    daemon: str | None = None
    # For a promise with a clock: the limits whose sum is the time allowed. The clock starts again after each excuse.
    # A breach without a clock is void if any excuse falls into its time.
    limits: tuple[str, ...] | None = None
    # What the scheduler must have saved, for the promise to bind it.
    remembered: Sequence[Event] = ()
    # The breach stands only if at least `parts_needed` of its parts stand.
    parts: Sequence["Breach"] = ()
    parts_needed: int = 0
    # For a breach without a clock: a stall of the test machine for this many seconds could explain it.
    margin_s: float | None = None
    # For a breach without a clock: the limits that reports show with it.
    judged_by: tuple[str, ...] = ()
    # What tells this breach from other breaches of its kind, such as the command's verb.
    detail: str = ""
    # How long after the deadline the proof may come.
    proof_lag_s: float = 0.0
    # For one event that came too late, such as a start. An excuse that begins after the time has run out is no use.
    is_one_event: bool = False
