"""The steps of a scenario. Python tests build the same objects."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Annotated, Literal, TypeVar, get_args

from gridquake.history.errors import unknown
from gridquake.history.events import HostSelector, HostVerb, JobSelector, JobState, JobVerb
from gridquake.scenario.amounts import Count, Duration, Positive
from gridquake.scenario.names import Line, Name, Word
from gridquake.scenario.nodes import Node
from gridquake.scenario.yaml_file import Between, Listed, Model, decode

MAX_STEPS = 10_000

# Each is read only once its variables have been replaced.
StepNode = Annotated[Node, "step"]
LaneNode = Annotated[Node, "lane"]
WitnessState = Literal["unstarted", "running", "stopped", "gone"]
HostState = Literal["up", "down"]
State = Annotated[str, Listed((*get_args(JobState), *get_args(WitnessState), *get_args(HostState)))]


@dataclass(kw_only=True)
class Submit(Model):
    """Submits a job, or an array of them."""

    shorthand = "as"
    # The name that later steps know it by. The jobs of an array `many` are `many.0` and so on.
    as_: Name
    # What it runs. `gridquake list payloads` gives the names.
    payload: str = "run-until-told"
    # In place of the payload's own wait: it ends by itself after so long.
    lasts: Duration | None = None
    user: Name = "alice"
    host: str | None = None
    count: Count = field(default_factory=Count)
    # The jobs that must succeed first.
    after: list[str] = field(default_factory=list)
    # What each scheduler does in its own way, such as `local`.
    traits: list[Name] = field(default_factory=list)
    # Whether the scheduler may run it again.
    rerun: bool = True
    # The number of hosts that each job runs on at once.
    spans: Positive = 1
    # In the scheduler's own syntax.
    options: list[Line] = field(default_factory=list)
    # Give `nothing` if the options do not change when the job runs or ends. The job is then judged like any other.
    touches: Literal["nothing"] | None = None
    may_fail: bool = False

    def __post_init__(self) -> None:
        if self.spans > 1 and (self.host or "local" in self.traits):
            self.fail("spans", "a job that spans hosts can be told no `host`, and is not local")


@dataclass(kw_only=True)
class Watch(Model):
    """Names jobs as the scheduler sees them, jobs as their witnesses do, or hosts."""

    # Jobs, by the scheduler's account.
    job: list[str] = field(default_factory=list)
    # Jobs, by their real processes.
    witness: list[str] = field(default_factory=list)
    # Hosts or roles, by their daemons.
    host: list[str] = field(default_factory=list)

    def check_states(self, key: str, states: list[str]) -> None:
        if sum(map(bool, (self.job, self.witness, self.host))) != 1:
            self.fail("", "give exactly one of `job`, `witness` and `host`")
        known = get_args(JobState if self.job else WitnessState if self.witness else HostState)
        if not states:
            self.fail(key, f"the key {key!r} is missing")
        for state in states:
            if state not in known:
                self.fail(key, unknown("state", state, known), state)


@dataclass(kw_only=True)
class Wait(Watch):
    """Waits for one of these states."""

    is_: list[State]
    # With this, a state that comes later is a violation.
    within: Duration | None = None
    # Whether to go on, if the state does not come.
    may_fail: bool = False

    def __post_init__(self) -> None:
        self.check_states("is", self.is_)


@dataclass(kw_only=True)
class Expect(Watch):
    """It is a violation if they leave these states within the time."""

    stays: list[State]
    for_: Duration

    def __post_init__(self) -> None:
        self.check_states("stays", self.stays)


@dataclass(kw_only=True)
class Finish(Model):
    """Tells jobs whose payload is `run-until-told` to succeed."""

    shorthand = "job"
    job: list[str]


@dataclass(kw_only=True)
class ControlJob(Model):
    """Gives the scheduler a command on jobs."""

    shorthand = "job"
    job: str
    by: JobSelector = "job"
    may_fail: bool = False
    verb: JobVerb = field(init=False)


@dataclass(kw_only=True)
class ControlHost(Model):
    """Gives the scheduler a command on a host."""

    shorthand = "host"
    host: str
    by: HostSelector = "name"
    may_fail: bool = False
    verb: HostVerb = field(init=False)


@dataclass(kw_only=True)
class Depend(Model):
    """Makes a job that is already queued wait for more jobs."""

    job: str
    after: list[str]
    may_fail: bool = False


@dataclass(kw_only=True)
class Inject(Model):
    """Makes a fault, and confirms that it has taken effect."""

    # A built-in fault's, or a file's path from this one's folder.
    name: str
    # Hosts or roles.
    on: list[str] = field(default_factory=list)
    # In place of `on`: wherever this job is running.
    host_of: str | None = None
    # For a fault between hosts. By default, all others.
    peers: list[str] = field(default_factory=list)
    # By default, all of the host's.
    daemon: str | None = None
    # The name that `heal` knows it by.
    as_: str | None = None
    # With this, the step goes on for so long, and then heals the fault.
    for_: Duration | None = None

    def __post_init__(self) -> None:
        if "peers" in self.places and not self.peers:
            self.fail("peers", "the list of peers is empty; leave it out to mean all other hosts")


@dataclass(kw_only=True)
class Heal(Model):
    """Heals one fault, or `all`."""

    shorthand = "fault"
    fault: str = "all"


@dataclass(kw_only=True)
class Pause(Model):
    """Lets time pass, such as for a fault to do its work."""

    shorthand = "for"
    for_: Duration


@dataclass(kw_only=True)
class Settle(Model):
    """Watches until every promise that is now running has been kept or broken."""


@dataclass(kw_only=True)
class Run(Model):
    """Runs a shell command on a host."""

    host: str
    command: str
    user: Word = "root"
    # The jobs, hosts or roles whose treatment the command may change, or `nothing`. By default, it may change any.
    touches: list[str] = field(default_factory=list)
    may_fail: bool = False

    def __post_init__(self) -> None:
        if "touches" in self.places and not self.touches:
            self.fail("touches", "the list is empty; give `nothing` for a command that only looks")
        if "nothing" in self.touches and len(self.touches) > 1:
            self.fail("touches", "give either `nothing`, or the jobs and hosts that the command touches")


@dataclass(kw_only=True)
class When(Watch):
    """Its steps run, beside those that follow, as soon as a state is seen or a command is acknowledged."""

    is_: list[State] = field(default_factory=list)
    acknowledged: Literal["submit", "depend", JobVerb, HostVerb] | None = None
    steps: list[StepNode]
    lane: "list[Step]" = field(init=False)

    def __post_init__(self) -> None:
        if not self.acknowledged:
            self.check_states("is", self.is_)
        elif self.job or self.witness or self.host or self.is_:
            self.fail("acknowledged", "give either `acknowledged`, or something to watch and its state")
        self.lane = decode_steps(self.steps)


@dataclass(kw_only=True)
class Together(Model):
    """Lanes of steps that start at one moment. It ends when they all have."""

    shorthand = "lanes"
    lanes: list[LaneNode]
    each: "list[list[Step]]" = field(init=False)

    def __post_init__(self) -> None:
        self.each = [decode_steps(lane.items()) for lane in self.lanes]
        if len(self.each) < 2 or not all(self.each):
            self.fail("lanes", "give a list of two or more steps, or lists of steps")


Action = Submit | Finish | ControlJob | ControlHost | Depend | Inject | Heal | Run
Step = Action | Wait | Expect | Pause | Settle | When | Together
Order = TypeVar("Order", bound=ControlJob | ControlHost)

STEPS: dict[str, type[Step]] = {
    "submit": Submit,
    "wait": Wait,
    "expect": Expect,
    "finish": Finish,
    **dict.fromkeys(get_args(JobVerb), ControlJob),
    **dict.fromkeys(get_args(HostVerb), ControlHost),
    "depend": Depend,
    "fault": Inject,
    "heal": Heal,
    "pause": Pause,
    "settle": Settle,
    "run": Run,
    "when": When,
    "together": Together,
}


@dataclass(kw_only=True)
class Repeat(Model):
    """Its steps, so many times. `$n` counts from 1, and `$previous` is one less; an inner repeat has its own."""

    times: Annotated[int, Between(1, MAX_STEPS)]
    steps: list[StepNode]


def flattened(steps: Iterable[Step]) -> Iterator[Step]:
    """Each step, followed by those inside it."""
    for step in steps:
        yield step
        for lane in step.each if isinstance(step, Together) else [step.lane] if isinstance(step, When) else ():
            yield from flattened(lane)


def decode_steps(nodes: list[Node]) -> list[Step]:
    steps: list[Step] = []
    number = 0
    for node in nodes:
        for step in _unrolled(node):
            steps.append(step)
            number += sum(1 for _ in flattened([step]))
            if number > MAX_STEPS:
                node.fail(f"more than the limit of {MAX_STEPS:,} steps, once repeated")
    return steps


def _unrolled(node: Node) -> Iterator[Step]:
    if node.kind != "mapping" or list(node.entries()) != ["repeat"]:
        yield decode_step(node)
        return
    repeat = decode(node.get("repeat"), Repeat)
    for n in range(1, repeat.times + 1):
        for step in repeat.steps:
            yield from _unrolled(step.substituted({"n": str(n), "previous": str(n - 1)}, but_under="repeat"))


def decode_step(node: Node) -> Step:
    entries = [(node, node.emptied())] if node.kind == "text" else list(node.entries().values())
    if len(entries) != 1:
        node.fail("a step is one verb with its arguments; indent the arguments, or start a new step with `-`")
    key, arguments = entries[0]
    if (verb := key.text()) not in STEPS:
        key.fail("put a space after the colon" if ":" in verb else unknown("step", verb, [*STEPS, "repeat"]))
    step: Step = decode(arguments, STEPS[verb])
    # In Python, which has no places, None is how to leave one out.
    for name, (its_key, value) in arguments.entries().items() if arguments.kind == "mapping" else ():
        if value.value == "" or (value.kind == "nothing" and its_key.place):
            its_key.fail(f"the key {name!r} has no value; give one, or take the key out")
    step.places[""] = key.place
    return with_verb(step, verb) if isinstance(step, ControlJob | ControlHost) else step


def with_verb(step: Order, verb: str) -> Order:
    step.verb = verb  # type: ignore[assignment]
    return step
