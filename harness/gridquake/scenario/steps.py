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

# These nodes are decoded later, after their variables have been replaced.
StepNode = Annotated[Node, "step"]
LaneNode = Annotated[Node, "lane"]
WitnessState = Literal["unstarted", "running", "stopped", "gone"]
HostState = Literal["up", "down"]
State = Annotated[str, Listed((*get_args(JobState), *get_args(WitnessState), *get_args(HostState)))]


@dataclass(kw_only=True)
class Submit(Model):
    """Submits a job, or an array of jobs."""

    shorthand = "as"
    # The name that later steps use for the job. The jobs of an array `many` are `many.0`, `many.1` and so on.
    as_: Name
    # The program that the job runs. `gridquake list payloads` shows the names.
    payload: str = "run-until-told"
    # Make the job end by itself after this time. This replaces the payload's own waiting.
    lasts: Duration | None = None
    # The user who submits the job.
    user: Name = "alice"
    # The host that the job must run on. By default, the scheduler chooses the host.
    host: str | None = None
    # The number of jobs in the array.
    count: Count = field(default_factory=Count)
    # The jobs that must succeed first.
    after: list[str] = field(default_factory=list)
    # Features of the job that each scheduler provides in its own way, such as `local`.
    traits: list[Name] = field(default_factory=list)
    # Whether the scheduler may run the job again.
    rerun: bool = True
    # The number of hosts that each job runs on at once.
    spans: Positive = 1
    # More submit options, in the scheduler's own syntax.
    options: list[Line] = field(default_factory=list)
    # Give `nothing` if the options do not change when the job runs or ends. The job is then judged like any other.
    touches: Literal["nothing"] | None = field(default=None, repr=False)
    # Whether to continue if the submit is refused or gets no answer.
    may_fail: bool = False

    def __post_init__(self) -> None:
        if self.spans > 1 and (self.host or "local" in self.traits):
            self.fail("spans", "a job that spans hosts cannot have a `host` or the trait `local`")


@dataclass(kw_only=True)
class Watch(Model):
    """What a step watches. Give one of `job`, `witness` and `host`."""

    # The jobs to watch, in the states that the scheduler reports.
    job: list[str] = field(default_factory=list)
    # The jobs to watch, in the states of their real processes.
    witness: list[str] = field(default_factory=list)
    # The hosts or roles to watch. A host is `up` or `down` according to its daemons.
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
    """Waits until jobs or hosts reach a state."""

    # The state to wait for. If you give several states, any of them is enough.
    is_: list[State]
    # The time limit. If the state is not reached within this time, the run has a violation.
    within: Duration | None = None
    # Whether to continue if the state is never reached.
    may_fail: bool = False

    def __post_init__(self) -> None:
        self.check_states("is", self.is_)


@dataclass(kw_only=True)
class Expect(Watch):
    """Checks that jobs or hosts stay in a state for some time. Leaving the state is a violation."""

    # The states that the jobs or hosts must stay in.
    stays: list[State]
    # How long the jobs or hosts must stay in those states.
    for_: Duration

    def __post_init__(self) -> None:
        self.check_states("stays", self.stays)


@dataclass(kw_only=True)
class Finish(Model):
    """Tells jobs whose payload is `run-until-told` to succeed."""

    shorthand = "job"
    # The jobs to finish.
    job: list[str]


@dataclass(kw_only=True)
class ControlJob(Model):
    """Sends the scheduler a command for jobs."""

    shorthand = "job"
    # The job or the array that the command is for.
    job: str
    # How the command selects the jobs. `list` gives all the ids in one command, and `query` uses the scheduler's own
    # filter.
    by: JobSelector = "job"
    # Whether to continue if the command is refused or gets no answer.
    may_fail: bool = False
    verb: JobVerb = field(init=False)


@dataclass(kw_only=True)
class ControlHost(Model):
    """Sends the scheduler a command for a host."""

    shorthand = "host"
    # The host that the command is for.
    host: str
    # Whether the command gives the host's name or its address.
    by: HostSelector = "name"
    # Whether to continue if the command is refused or gets no answer.
    may_fail: bool = False
    verb: HostVerb = field(init=False)


@dataclass(kw_only=True)
class Depend(Model):
    """Makes a job that is already queued wait for more jobs."""

    # The job that must wait.
    job: str
    # The jobs that must succeed first.
    after: list[str]
    # Whether to continue if the command is refused or gets no answer.
    may_fail: bool = False


@dataclass(kw_only=True)
class Inject(Model):
    """Injects a fault, and confirms that the fault has taken effect."""

    # The name of a built-in fault, or the path of a fault's file, relative to this file's folder.
    name: str
    # The hosts or roles to inject the fault on.
    on: list[str] = field(default_factory=list)
    # Inject the fault on the host where this job is running. Give either `host_of` or `on`.
    host_of: str | None = None
    # For a network fault: the hosts or roles at the other end. The default is all other hosts.
    peers: list[str] = field(default_factory=list)
    # The daemon that the fault affects. The default is all the daemons of the host.
    daemon: str | None = None
    # The name that a `heal` step uses for this fault.
    as_: str | None = None
    # Wait for this time, and then heal the fault.
    for_: Duration | None = None

    def __post_init__(self) -> None:
        if "peers" in self.places and not self.peers:
            self.fail("peers", "the list of peers is empty; leave it out to mean all other hosts")


@dataclass(kw_only=True)
class Heal(Model):
    """Heals one fault, or `all`."""

    shorthand = "fault"
    # The fault's `name` or `as`. The default, `all`, heals every fault.
    fault: str = "all"


@dataclass(kw_only=True)
class Pause(Model):
    """Waits for some time, for example to let a fault have its effect."""

    shorthand = "for"
    # How long to wait.
    for_: Duration


@dataclass(kw_only=True)
class Settle(Model):
    """Waits until every promise with an open deadline has been kept or broken."""


@dataclass(kw_only=True)
class Run(Model):
    """Runs a shell command on a host."""

    # The host to run the command on.
    host: str
    # The shell command.
    command: str
    # The user who runs the command.
    user: Word = "root"
    # The jobs, hosts or roles that the command may affect. Give `nothing` if the command only looks. By default, the
    # command may affect every job and host.
    touches: list[str] = field(default_factory=list, repr=False)
    # Whether to continue if the command fails.
    may_fail: bool = False

    def __post_init__(self) -> None:
        if "touches" in self.places and not self.touches:
            self.fail("touches", "the list is empty; give `nothing` for a command that only looks")
        if "nothing" in self.touches and len(self.touches) > 1:
            self.fail("touches", "give either `nothing`, or the jobs and hosts that the command touches")


@dataclass(kw_only=True)
class When(Watch):
    """Runs steps as soon as a state is seen or a command is acknowledged. The scenario continues meanwhile."""

    # The state that starts the steps. If you give several states, any of them is enough.
    is_: list[State] = field(default_factory=list)
    # Start the steps when a command of this kind is acknowledged. Give either `acknowledged` or `is`.
    acknowledged: Literal["submit", "depend", JobVerb, HostVerb] | None = None
    # The steps to run at that moment.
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
    """Starts several lanes of steps at the same moment, and waits until all the lanes have ended."""

    shorthand = "lanes"
    # Two or more lanes. A lane is one step, or a list of steps that run in order.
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
    """Repeats steps. `$n` counts from 1, and `$previous` is `$n` minus 1. An inner `repeat` has its own `$n`."""

    # How many times to run the steps.
    times: Annotated[int, Between(1, MAX_STEPS)]
    # The steps to repeat.
    steps: list[StepNode]


def flattened(steps: Iterable[Step]) -> Iterator[Step]:
    """Yields each step, followed by the steps inside it."""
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
    # A step from Python has no place in a file, and may pass None to leave a key out.
    for name, (its_key, value) in arguments.entries().items() if arguments.kind == "mapping" else ():
        if value.value == "" or (value.kind == "nothing" and its_key.place):
            its_key.fail(f"the key {name!r} has no value; give a value, or remove the key")
    step.places[""] = key.place
    return with_verb(step, verb) if isinstance(step, ControlJob | ControlHost) else step


def with_verb(step: Order, verb: str) -> Order:
    step.verb = verb  # type: ignore[assignment]
    return step
