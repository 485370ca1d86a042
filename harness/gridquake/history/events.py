"""The events of a history.

Each event happened at some moment from `earliest` to `latest`, in seconds on the history's one clock. A history is
ordered by `latest`.
"""

import re
from typing import Literal

from msgspec import Struct

from gridquake.history.primitives import NATURES, Nature, Primitive
from gridquake.history.troubles import Trouble

# What a source can see.
Aspect = Literal[
    "commands",
    "faults",
    "jobs",
    # Jobs stay in the scheduler's list for a while after they have ended.
    "endings",
    "attempts",
    "claims",
    "witnesses",
    "processes",
    "daemons",
    "resources",
    "replies",
    "slots",
]
JobState = Literal["queued", "running", "suspended", "held", "succeeded", "failed", "cancelled"]
ProcessState = Literal["running", "stopped", "gone"]
Outcome = Literal["succeeded", "failed", "launch-failed", "interrupted", "preempted", "requeued"]
JobVerb = Literal["suspend", "continue", "hold", "release", "cancel"]
HostVerb = Literal["drain", "undrain", "shutdown", "start", "remove", "add", "reconfigure"]
JobSelector = Literal["job", "cluster", "user", "list", "query"]
HostSelector = Literal["name", "address"]
ClaimState = Literal["busy", "idle", "released"]
Reply = Literal["acknowledged", "refused", "unanswered"]
ProbeResult = Literal["answered", "timed-out", "failed"]

FINISHED: tuple[JobState, ...] = ("succeeded", "failed", "cancelled")
UNDONE_BY: dict[HostVerb, HostVerb] = {"drain": "undrain", "shutdown": "start", "remove": "add"}


def unnamed_host(job: str) -> str:
    """Returns a placeholder name for when the scheduler does not say which host it tried."""
    return f"the host of {job}"


def _kebab_case(name: str) -> str:
    return re.sub(r"(?<!^)(?=[A-Z])", "-", name).lower()


class Event(Struct, kw_only=True, tag=_kebab_case, tag_field="type", omit_defaults=True, gc=False):
    source: str = ""
    earliest: float = 0.0
    latest: float = 0.0
    # For an event read from a log: the line that it came from.
    file: str = ""
    line: int = 0
    quote: str = ""


class Watching(Event):
    """The source has reported every event of these aspects, from `since` until `earliest`."""

    sees: tuple[Aspect, ...]
    since: float

    def __str__(self) -> str:
        return f"nothing has changed, says the {self.source}"


class MachineStalled(Event):
    """The test machine was too busy during this interval, so the interval must not count against the scheduler."""

    cause: str = "the test machine itself stalled"
    # False if only a daemon had to wait for a core, and everything else ran.
    is_whole: bool = True

    def __str__(self) -> str:
        return self.cause


class Submission(Event):
    """A submit is sent. The jobs have the names that the harness gave them.

    Under load, a command's `earliest` is the time when the command was due to be sent.
    """

    command: int
    jobs: list[str]
    user: str
    host: str | None = None
    traits: list[str] = []
    after: list[str] = []
    rerun: bool = True
    witnessed: bool = True
    # The number of hosts that each job runs on at once.
    spans: int = 1
    # Whether the submit has options in the scheduler's own syntax that may change when a job runs or ends.
    has_options: bool = False

    def __str__(self) -> str:
        return f"{self.user} submits {_some(self.jobs)}" + (f" to {self.host}" if self.host else "")


class JobCommand(Event):
    command: int
    verb: JobVerb
    by: JobSelector
    target: str
    # All the jobs that the selector matches.
    jobs: list[str]

    def __str__(self) -> str:
        return f"{self.verb} is sent by {self.by} {self.target}, for {_some(self.jobs)}"


class HostCommand(Event):
    command: int
    verb: HostVerb
    by: HostSelector
    host: str
    # Whether the scheduler restarts its daemons to carry out the command.
    restarts: bool = False

    def __str__(self) -> str:
        return f"{self.verb} is sent for {self.host}, by {self.by}"


class DependCommand(Event):
    command: int
    job: str
    after: list[str]

    def __str__(self) -> str:
        return f"job {self.job} is told to wait for {_some(self.after)}"


class Touched(Struct):
    jobs: list[str] = []
    hosts: list[str] = []


class ShellCommand(Event):
    """The test runs a command of its own. Unless the test says what the command touches, it may change anything."""

    host: str
    touches: Touched | None = None

    def __str__(self) -> str:
        return f"the test runs a command on {self.host}"


class Answer(Event):
    command: int
    reply: Reply
    text: str = ""
    # For a submit: the scheduler's id for each job.
    ids: list[str] = []

    def __str__(self) -> str:
        return f"the command is {self.reply}" + (f": {self.text!r}" if self.text else "")


class JobAccepted(Event):
    """A log shows that the scheduler accepted a job, but not the submit itself. The job's id serves as its name."""

    job: str

    def __str__(self) -> str:
        return f"the scheduler accepts a job as {self.job}"


class JobSeen(Event):
    """The scheduler's own view of a job has changed."""

    job: str
    state: JobState
    host: str | None = None

    def __str__(self) -> str:
        return f"the scheduler shows job {self.job} as {self.state}"


class JobUnlisted(Event):
    """The scheduler was asked for its jobs, and left out a job that it had acknowledged."""

    job: str
    # Whether the scheduler says explicitly that the job no longer exists.
    for_good: bool = False

    def __str__(self) -> str:
        return f"the scheduler does not list job {self.job}"


class AttemptStarted(Event):
    """The scheduler reports that it has started an attempt of a job."""

    job: str
    host: str

    def __str__(self) -> str:
        return f"the scheduler starts job {self.job} on {self.host}"


class AttemptEnded(Event):
    """The scheduler reports that an attempt of a job has ended.

    The outcome is `interrupted` if a command or a fault ended the attempt, and `requeued` if the scheduler gives no
    reason.
    """

    job: str
    host: str
    outcome: Outcome
    # For a job that spans hosts: all the hosts of the attempt, if the scheduler names them.
    hosts: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"an attempt of job {self.job} on {self.host} ends: {self.outcome}"


class ClaimSeen(Event):
    """A claim has changed its state. This is also recorded if an idle claim was used between two polls."""

    claim: str
    host: str
    state: ClaimState

    def __str__(self) -> str:
        return f"claim {self.claim} on {self.host} is {self.state}"


class SlotsSeen(Event):
    """The number of jobs that a host is set up to run at once."""

    host: str
    slots: int

    def __str__(self) -> str:
        return f"host {self.host} has {self.slots} slots"


class HostSeen(Event):
    """The scheduler shows a host as in or out of service. A `closed` host stays out until an admin puts it back."""

    host: str
    closed: bool

    def __str__(self) -> str:
        return f"the scheduler shows host {self.host} as {'out of' if self.closed else 'in'} service"


class Witnessed(Event):
    """A payload has recorded its own activity. `fork` is the start of a child that the payload leaves behind."""

    job: str
    attempt: str
    host: str
    did: Literal["start", "beat", "exit", "fork"]
    exit_code: int | None = None

    def __str__(self) -> str:
        status = "" if self.exit_code is None else f" with status {self.exit_code}"
        return f"job {self.job} {self.did}s{status} on {self.host}, says its witness"


class ProcessSeen(Event):
    """A payload's process, as a watcher outside the job sees it."""

    job: str
    attempt: str
    host: str
    state: ProcessState

    def __str__(self) -> str:
        return f"the process of job {self.job} on {self.host} is {self.state}"


class DaemonStarted(Event):
    daemon: str
    host: str
    pid: int = 0

    def __str__(self) -> str:
        return f"the {self.daemon} daemon on {self.host} is up"


class DaemonExited(Event):
    daemon: str
    host: str
    # Only a log can give these two fields. A negative exit code is the number of a signal.
    exit_code: int | None = None
    ordered: bool = False

    def __str__(self) -> str:
        status = "" if self.exit_code is None else f" with status {self.exit_code}"
        return f"the {self.daemon} daemon on {self.host} exits{status}"


class VersionSeen(Event):
    daemon: str
    host: str
    version: str

    def __str__(self) -> str:
        return f"the {self.daemon} daemon on {self.host} is {self.version}"


class SkewMeasured(Event):
    """A host's wall clock is ahead of the test machine's by a time within these bounds."""

    host: str
    least_s: float
    most_s: float

    def __str__(self) -> str:
        return f"the clock of {self.host} is {self.least_s:+.1f} to {self.most_s:+.1f} s from this machine's"


class ResourcesSeen(Event):
    daemon: str
    host: str
    memory_bytes: int
    descriptors: int
    threads: int
    # The processor time that the daemon has used since it started.
    cpu_s: float = 0.0

    def __str__(self) -> str:
        usage = f"{self.memory_bytes / 2**20:.0f} MiB, {self.descriptors} descriptors and {self.threads} threads"
        return f"the {self.daemon} daemon on {self.host} has {usage}"


class Probed(Event):
    """A probe request was sent at `earliest`, and was answered or given up at `latest`."""

    daemon: str
    host: str
    request: str
    result: ProbeResult
    # What the client said, if the request failed.
    text: str = ""

    def __str__(self) -> str:
        took = f"{self.latest - self.earliest:.2f} s" + (f": {self.text!r}" if self.text else "")
        return f"a {self.request} to the {self.daemon} daemon on {self.host}: {self.result} after {took}"


class FaultOrdered(Event):
    """A fault is about to be injected. Without `peers`, a network fault is between `hosts` and all other hosts."""

    fault: int
    name: str
    primitive: Primitive
    hosts: list[str]
    peers: list[str] = []
    daemon: str | None = None
    # A history of format 1 has no FaultRepeated events, so a fault in it may have struck more than once.
    may_repeat_unseen: bool = False

    @property
    def place(self) -> str:
        return _some(self.hosts) + (f" and {_some(self.peers)}" if self.peers else "")

    @property
    def nature(self) -> Nature:
        return NATURES[self.primitive]

    def strikes(self, host: str, daemon: str) -> bool:
        return host in self.hosts and self.daemon in (None, daemon)

    def __str__(self) -> str:
        return f"{self.name} strikes {self.place}"


class FaultChecked(Event):
    fault: int
    took_effect: bool

    def __str__(self) -> str:
        return "the fault is confirmed" if self.took_effect else "the fault has no effect"


class FaultRepeated(Event):
    """A fault that comes and goes is about to strike again."""

    fault: int

    def __str__(self) -> str:
        return "the fault strikes again"


class FaultHealed(Event):
    fault: int

    def __str__(self) -> str:
        return "the fault is healed"


class ExpectationBroken(Event):
    """Something that the test itself asserted turned out false."""

    subject: str
    message: str
    # The job or the host that the test was watching.
    job: str | None = None
    host: str | None = None

    def __str__(self) -> str:
        return self.message


class LoadStage(Event):
    """A stage of a load run begins, and the previous stage ends. A stage with no name is a rest."""

    name: str = ""
    # The turns per second. This is None if the users set their own pace.
    rate: float | None = None
    # For a rest: the number of turns that were due but never taken, and when the first of those turns was due.
    missed: int = 0
    missed_since: float = 0.0

    def __str__(self) -> str:
        return f"the stage `{self.name}` begins" if self.name else "the load stops"


class GivingUp(Event):
    """The harness gives up on the remaining jobs. Until the next stage, cancels come from the harness, not users."""

    def __str__(self) -> str:
        return "the jobs that are left are given up"


class Polled(Event):
    """A user's status query was due at `earliest`, and was answered or given up at `latest`."""

    reply: Reply

    def __str__(self) -> str:
        return f"a user asks for the jobs' status: {self.reply} after {self.latest - self.earliest:.2f} s"


class GeneratorSeen(Event):
    """What the load generator used during this interval."""

    users: int
    # The number of cores that the generator's busiest process used.
    busiest: float
    # The share of the test machine's processor time that the generator used, and the share that all programs used.
    own_share: float
    machine_share: float
    # The number of outstanding jobs, if submits were waiting because that number had reached its cap.
    held_at: int = 0

    def __str__(self) -> str:
        return f"the load generator has {self.users} users, and uses {self.own_share:.0%} of the machine"


class Sign(Event, tag="oddity"):
    """A line of a log shows trouble. Signs are grouped into incidents, and no invariant reads them."""

    # Whole sentences that say what happened. Signs with the same kind and message belong to one incident.
    message: str
    kind: Trouble = "unknown-error"
    # A list of hosts as the log writes it, such as `n[1-4]`.
    hosts: str = ""
    job: str = ""
    daemon: str = ""
    # The cause, in the log's own words.
    reason: str = ""
    # How long the trouble had lasted.
    seconds: float = 0.0
    # What to look at next.
    advice: str = ""
    # The invariant that could judge the same behaviour in a test cluster.
    invariant: str = ""
    # Whether the line says that the trouble is over.
    is_an_end: bool = False
    # Whether the trouble usually follows from other trouble on the same host or job.
    is_an_effect: bool = False
    # Such signs make an incident only if there are this many within an hour.
    at_least: int = 1
    # If a daemon started with no exit before the start: the daemon and its host.
    restarted: tuple[str, str] | None = None
    # In format 1, the message's first words.
    subject: str = ""

    def __str__(self) -> str:
        return f"{self.subject} {self.message}".lstrip()


class Ended(Event):
    """The last event of a whole history."""

    how: Literal["completed", "abandoned", "error"]
    reason: str = ""

    def __str__(self) -> str:
        return f"the run ends: {self.reason or self.how}"


AnyEvent = (
    Watching
    | MachineStalled
    | Submission
    | JobCommand
    | HostCommand
    | DependCommand
    | ShellCommand
    | Answer
    | JobAccepted
    | JobSeen
    | JobUnlisted
    | AttemptStarted
    | AttemptEnded
    | ClaimSeen
    | SlotsSeen
    | HostSeen
    | Witnessed
    | ProcessSeen
    | DaemonStarted
    | DaemonExited
    | VersionSeen
    | SkewMeasured
    | ResourcesSeen
    | Probed
    | FaultOrdered
    | FaultChecked
    | FaultRepeated
    | FaultHealed
    | ExpectationBroken
    | LoadStage
    | GivingUp
    | Polled
    | GeneratorSeen
    | Sign
    | Ended
)


def _some(names: list[str]) -> str:
    return ", ".join(names) if len(names) <= 3 else f"{names[0]} and {len(names) - 1} more"
