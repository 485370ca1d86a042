"""The public API: every message that users, agents and the master exchange."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from .rpc import Method
from .settings import Settings

JobState = Literal["queued", "running", "suspended", "held", "succeeded", "failed", "cancelled"]
Outcome = Literal["succeeded", "failed", "runner-crashed", "launch-failed", "lost", "evicted", "preempted"]
JobAction = Literal["suspend", "continue", "hold", "release", "cancel"]
# A revision is the master's start count and a counter. Revisions only grow, even across a crash.
Revision = tuple[int, int]

# In a job's name or argument, this text is replaced by the job's index within its cluster.
INDEX = "{index}"


class Empty(Struct):
    pass


class Submit(Struct, omit_defaults=True):
    """Submits a cluster of identical jobs."""

    user: str
    argv: Annotated[list[str], Meta(min_length=1)]
    name: str = ""
    count: Annotated[int, Meta(ge=1, le=100_000)] = 1
    # Ids of the jobs that must succeed first.
    after: list[str] = []
    # The name or address of the host to run on. For a local job, this is its submit host.
    host: str | None = None
    local: bool = False
    # A job takes a slot from a job of lower rank. Rank 0 is backfill, which idle agents fetch.
    rank: Annotated[int, Meta(ge=0)] = 1
    rerun: bool = True
    keep_claim: bool = False
    # The number of hosts that each job runs on at once.
    spans: Annotated[int, Meta(ge=1)] = 1


class Submitted(Struct):
    cluster: str
    jobs: list[str]


class ControlJobs(Struct):
    action: JobAction
    # For `list`, the target is ids separated by spaces. For `query`, the target is a pattern such as `12.*`.
    by: Literal["job", "cluster", "user", "list", "query"]
    target: str


class ControlHost(Struct):
    action: Literal["drain", "undrain", "shutdown", "remove", "add"]
    by: Literal["name", "address"]
    target: str


class Depend(Struct):
    """Makes a job that has not started wait for more jobs."""

    job: str
    after: list[str]


class Done(Struct):
    message: str


class Announce(Struct):
    """Sets the message of the day."""

    text: str


class StatusQuery(Struct):
    changed_since: Revision = (0, 0)
    # Whether to list the hosts that have no claim.
    idle_hosts: bool = True


class Attempt(Struct):
    hosts: list[str]
    outcome: Outcome | None = None


class JobView(Struct):
    id: str
    name: str
    state: JobState
    attempts: list[Attempt]


class ClaimView(Struct):
    id: str
    user: str
    busy: bool
    uses: int


class HostView(Struct):
    address: str
    name: str | None
    state: Literal["up", "lost", "drained", "stopping", "off"]
    slots: int
    claims: list[ClaimView]


class Status(Struct):
    revision: Revision
    announcement: str
    jobs: list[JobView]
    hosts: list[HostView]


class Assignment(Struct):
    attempt: str
    argv: list[str]
    should: Literal["run", "stop", "die"]


class Orders(Struct):
    """Everything that one agent should be doing. The orders are valid for one boot of that agent."""

    boot: int
    revision: Revision
    assignments: list[Assignment]
    shut_down: bool


class Heartbeat(Struct):
    address: str
    name: str | None
    boot: int
    slots: int
    local: bool
    # The attempts that have ended. The agent repeats each attempt until its orders no longer list the attempt.
    ended: dict[str, Outcome]
    leaving: bool


SUBMIT = Method("Submit", Submit, Submitted)
CONTROL_JOBS = Method("ControlJobs", ControlJobs, Done)
CONTROL_HOST = Method("ControlHost", ControlHost, Done)
DEPEND = Method("Depend", Depend, Done)
ANNOUNCE = Method("Announce", Announce, Empty)
STATUS = Method("Status", StatusQuery, Status)
GET_SETTINGS = Method("GetSettings", Empty, Settings)
RECONFIGURE = Method("Reconfigure", Empty, Done)
HEARTBEAT = Method("Heartbeat", Heartbeat, Orders)
DISPATCH = Method("Dispatch", Orders, Empty)
