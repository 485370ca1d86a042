"""The steps of a scenario. Python tests build the same objects."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Literal, TypeVar, get_args

from gridquake.history.errors import unknown
from gridquake.history.events import HostSelector, HostVerb, JobSelector, JobState, JobVerb
from gridquake.scenario.amounts import Count, Duration
from gridquake.scenario.yaml_file import Model, Node, decode

MAX_STEPS = 10_000

WitnessState = Literal["unstarted", "running", "stopped", "gone"]
HostState = Literal["up", "down"]


@dataclass(kw_only=True)
class Submit(Model):
    shorthand = "as"
    as_: str
    payload: str = "run-until-told"
    # In place of the payload's own wait: it ends by itself after so long.
    lasts: Duration | None = None
    user: str = "alice"
    host: str | None = None
    count: Count = field(default_factory=Count)
    after: list[str] = field(default_factory=list)
    traits: list[str] = field(default_factory=list)
    rerun: bool = True
    # The number of hosts that each job runs on at once.
    spans: int = 1
    # In the scheduler's own syntax.
    options: list[str] = field(default_factory=list)
    may_fail: bool = False

    def __post_init__(self) -> None:
        if not self.spans or (self.spans > 1 and (self.host or "local" in self.traits)):
            self.fail(
                "spans", "give a number from 1 up; a job that spans hosts can be told no `host`, and is not local"
            )


@dataclass(kw_only=True)
class Watch(Model):
    """Names jobs as the scheduler sees them, jobs as their witnesses do, or hosts."""

    job: list[str] = field(default_factory=list)
    witness: list[str] = field(default_factory=list)
    host: list[str] = field(default_factory=list)

    def check_states(self, key: str, states: list[str]) -> None:
        if sum(map(bool, (self.job, self.witness, self.host))) != 1:
            self.fail("", "give exactly one of `job`, `witness` and `host`")
        known = get_args(JobState if self.job else WitnessState if self.witness else HostState)
        for state in states or [""]:
            if state not in known:
                self.fail(key, unknown("state", state, known))


@dataclass(kw_only=True)
class Wait(Watch):
    is_: list[str]
    within: Duration | None = None
    # Whether to go on, if the state does not come.
    may_fail: bool = False

    def __post_init__(self) -> None:
        self.check_states("is", self.is_)


@dataclass(kw_only=True)
class Expect(Watch):
    stays: list[str]
    for_: Duration

    def __post_init__(self) -> None:
        self.check_states("stays", self.stays)


@dataclass(kw_only=True)
class Finish(Model):
    shorthand = "job"
    job: list[str]


@dataclass(kw_only=True)
class ControlJob(Model):
    shorthand = "job"
    job: str
    by: JobSelector = "job"
    may_fail: bool = False
    verb: JobVerb = field(init=False)


@dataclass(kw_only=True)
class ControlHost(Model):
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
    name: str
    on: list[str] = field(default_factory=list)
    # In place of `on`: wherever this job is running.
    host_of: str | None = None
    peers: list[str] = field(default_factory=list)
    daemon: str | None = None
    as_: str | None = None
    # With this, the step goes on for so long, and then heals the fault.
    for_: Duration | None = None


@dataclass(kw_only=True)
class Heal(Model):
    shorthand = "fault"
    fault: str = "all"


@dataclass(kw_only=True)
class Pause(Model):
    shorthand = "for"
    for_: Duration


@dataclass(kw_only=True)
class Settle(Model):
    """Watches until every promise that is now running has been kept or broken."""


@dataclass(kw_only=True)
class Run(Model):
    host: str
    command: str
    user: str = "root"
    may_fail: bool = False


@dataclass(kw_only=True)
class When(Watch):
    """Its steps run, beside those that follow, as soon as a state is seen or a command is acknowledged."""

    is_: list[str] = field(default_factory=list)
    acknowledged: Literal["submit", "depend", JobVerb, HostVerb] | None = None
    steps: list[Node]
    lane: "list[Step]" = field(init=False)

    def __post_init__(self) -> None:
        if not self.acknowledged:
            self.check_states("is", self.is_)
        elif self.job or self.witness or self.host or self.is_:
            self.fail("acknowledged", "give either `acknowledged`, or something to watch and its state")
        self.lane = decode_steps(self.steps)
        if not self.lane:
            self.fail("steps", "there is nothing to do")


@dataclass(kw_only=True)
class Together(Model):
    """Lanes of steps that start at one moment. It ends when they all have."""

    shorthand = "lanes"
    lanes: list[Node]
    each: "list[list[Step]]" = field(init=False)

    def __post_init__(self) -> None:
        self.each = [decode_steps(lane.items()) for lane in self.lanes]
        if len(self.each) < 2 or not all(self.each):
            self.fail("lanes", "give a list of two or more steps, or lists of steps")


Action = Submit | Finish | ControlJob | ControlHost | Depend | Inject | Heal | Run
Step = Action | Wait | Expect | Pause | Settle | When | Together
Order = TypeVar("Order", bound=ControlJob | ControlHost)

_STEPS: dict[str, type[Step]] = {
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
class _Repeat(Model):
    times: int
    steps: list[Node]


def flattened(steps: Iterable[Step]) -> Iterator[Step]:
    """Each step, followed by those inside it."""
    for step in steps:
        yield step
        for lane in step.each if isinstance(step, Together) else [step.lane] if isinstance(step, When) else ():
            yield from flattened(lane)


def decode_steps(nodes: list[Node]) -> list[Step]:
    """Unrolls each `repeat`, in which `$n` counts from 1 and `$previous` is one less."""
    steps: list[Step] = []
    for node in nodes:
        if node.kind != "mapping" or list(node.entries()) != ["repeat"]:
            steps.append(decode_step(node))
            continue
        repeat = decode(node.entries()["repeat"][1], _Repeat)
        if not (repeat.times and repeat.steps):
            node.fail("there is nothing to repeat")
        for n in range(1, repeat.times + 1):
            steps += decode_steps([step.substituted({"n": str(n), "previous": str(n - 1)}) for step in repeat.steps])
            if len(steps) > MAX_STEPS:
                node.fail(f"more than the limit of {MAX_STEPS:,} steps, once repeated")
    return steps


def decode_step(node: Node) -> Step:
    entries = [(node, Node(None, "nothing", node.place))] if node.kind == "text" else list(node.entries().values())
    if len(entries) != 1:
        node.fail("a step is one verb with its arguments; indent the arguments, or start a new step with `-`")
    key, arguments = entries[0]
    if key.text() not in _STEPS:
        key.fail(unknown("step", key.text(), [*_STEPS, "repeat"]))
    step: Step = decode(arguments, _STEPS[key.text()])
    step.places[""] = key.place
    return with_verb(step, key.text()) if isinstance(step, ControlJob | ControlHost) else step


def with_verb(step: Order, verb: str) -> Order:
    step.verb = verb  # type: ignore[assignment]
    return step
