"""The `cluster` that a test written in Python gets. Each call is one step of a scenario."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from contextvars import ContextVar
from functools import partial
from itertools import count
from typing import Any, TypeVar, cast

from gridquake.history.errors import InputError
from gridquake.history.events import (
    FaultChecked,
    FaultHealed,
    HostSelector,
    HostVerb,
    JobSelector,
    JobState,
    JobVerb,
    Reply,
)
from gridquake.invariants.world import World
from gridquake.runner.errors import Abandoned
from gridquake.runner.run import Run
from gridquake.runtimes.protocol import Output
from gridquake.scenario import steps
from gridquake.scenario.faults import find_fault
from gridquake.scenario.yaml_file import Model, decode, node_of

# A test's mistake is in the test, so pytest need not show our frames.
__tracebackhide__ = True
# While a function is called only to note its steps: those so far.
_LANE: ContextVar[list[object] | None] = ContextVar("lane", default=None)
# Within the `with` block of a fault such as a reboot: its name.
_OVER_ALREADY: ContextVar[str] = ContextVar("over_already", default="")
T = TypeVar("T")


def _perform(run: Run, verb: str, **arguments: object) -> Any:
    """Goes through the same checks as a step in a file."""
    if fault := _OVER_ALREADY.get():
        raise InputError(f"{fault} has healed itself before its `with` block begins; put this step after the block")
    if (lane := _LANE.get()) is not None:
        return lane.append({verb: arguments})
    try:
        return run.perform(steps.decode_step(node_of({verb: arguments})))
    except InputError as error:
        raise InputError(str(error)) from None


def _look(run: Run, reader: Callable[[World], T]) -> T:
    """At the present, and not as it was before the last command."""
    run.consult(lambda experiment: experiment.parts.observers.catch_up())
    return run.read(reader)


def _noted(work: Callable[[], object]) -> list[object]:
    """The steps that a function would take."""
    lane: list[object] = []
    token = _LANE.set(lane)
    try:
        work()
    finally:
        _LANE.reset(token)
    return lane


class Fault(ABC):
    """A fault of your own. Its methods may run commands on the host."""

    @abstractmethod
    def inject(self, host: "Host") -> None: ...

    @abstractmethod
    def took_effect(self, host: "Host") -> bool: ...

    @abstractmethod
    def undo(self, host: "Host") -> None: ...


class _Named:
    """Equal to another of its name, and to the name itself."""

    def __init__(self, run: Run, name: str) -> None:
        self._run = run
        self.name = name

    def __eq__(self, other: object) -> bool:
        return isinstance(other, (type(self), str)) and self.name == str(other)

    def __hash__(self) -> int:
        return hash(self.name)

    def __str__(self) -> str:
        return self.name

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.name!r})"


class Host(_Named):
    def drain(self, *, by: HostSelector = "name", may_fail: bool = False) -> Reply:
        return self._control("drain", by, may_fail)

    def undrain(self, *, by: HostSelector = "name", may_fail: bool = False) -> Reply:
        return self._control("undrain", by, may_fail)

    def shutdown(self, *, by: HostSelector = "name", may_fail: bool = False) -> Reply:
        """A peaceful shutdown: running jobs finish first."""
        return self._control("shutdown", by, may_fail)

    def start(self, *, by: HostSelector = "name", may_fail: bool = False) -> Reply:
        return self._control("start", by, may_fail)

    def remove(self, *, may_fail: bool = False) -> Reply:
        return self._control("remove", "name", may_fail)

    def add(self, *, may_fail: bool = False) -> Reply:
        return self._control("add", "name", may_fail)

    def reconfigure(self, *, may_fail: bool = False) -> Reply:
        return self._control("reconfigure", "name", may_fail)

    def wait(self, state: steps.HostState, *, within: str | None = None) -> None:
        _perform(self._run, "wait", host=self, is_=state, within=within)

    def crash_and_restart(self, daemon: str | None = None) -> None:
        """Kills one daemon or all of the host's, and waits for their supervisor to bring them back."""
        _perform(self._run, "fault", name="kill-daemon", on=self, daemon=daemon, for_="0s")

    def run(self, command: str, *, user: str = "root", may_fail: bool = False) -> Output:
        return cast(Output, _perform(self._run, "run", host=self, command=command, user=user, may_fail=may_fail))

    def _control(self, verb: HostVerb, by: HostSelector, may_fail: bool) -> Reply:
        return cast(Reply, _perform(self._run, verb, host=self, by=by, may_fail=may_fail))


class Witness:
    """What a job's process is really doing."""

    def __init__(self, run: Run, name: str) -> None:
        self._run = run
        self._name = name

    @property
    def starts(self) -> int:
        names = _job_names(self._run, self._name)
        return _look(self._run, lambda world: sum(world.job(name).starts for name in names))

    def wait(self, *states: steps.WitnessState, within: str | None = None) -> None:
        _perform(self._run, "wait", witness=self._name, is_=states, within=within)

    def when(self, state: steps.WitnessState, then: Callable[[], object]) -> None:
        _perform(self._run, "when", witness=self._name, is_=state, steps=_noted(then))

    def expect(self, *stays: steps.WitnessState, for_: str) -> None:
        _perform(self._run, "expect", witness=self._name, stays=stays, for_=for_)


class Job(_Named):
    """A job as the scheduler shows it, or a whole array, whose jobs are `array[index]`."""

    def __init__(self, run: Run, name: str) -> None:
        super().__init__(run, name)
        self.witness = Witness(run, name)

    def __iter__(self) -> Iterator["Job"]:
        return (Job(self._run, member.name) for member in self._run.plan.members(Model(), "", [self.name]))

    def __getitem__(self, index: int) -> "Job":
        if _LANE.get() is not None and index >= 0:
            return Job(self._run, f"{self.name}.{index}")
        return Job(self._run, _job_names(self._run, self.name)[index])

    @property
    def state(self) -> JobState | None:
        name = self._one()
        return _look(self._run, lambda world: world.job(name).state)

    @property
    def host(self) -> Host:
        """Where its process is."""
        name = self._one()
        hosts = self._run.read(lambda world: [process.host for process in world.job(name).processes.values()])
        if not hosts:
            self._run.end("abandoned", reason := f"job {name} is on no host; wait for it to be running first")
            raise Abandoned(reason)
        return Host(self._run, hosts[-1])

    def wait(self, *states: JobState, within: str | None = None) -> None:
        _perform(self._run, "wait", job=self, is_=states, within=within)

    def when(self, state: JobState, then: Callable[[], object]) -> None:
        """Returns at once. What the function does is done as soon as the state is seen."""
        _perform(self._run, "when", job=self, is_=state, steps=_noted(then))

    def expect(self, *stays: JobState, for_: str) -> None:
        _perform(self._run, "expect", job=self, stays=stays, for_=for_)

    def finish(self) -> None:
        """Tells a `run-until-told` payload to succeed."""
        _perform(self._run, "finish", job=self)

    def depend(self, after: "Job | Sequence[Job]", *, may_fail: bool = False) -> Reply:
        """Makes a job that is already queued wait for more jobs."""
        return cast(Reply, _perform(self._run, "depend", job=self, after=after, may_fail=may_fail))

    def suspend(self, *, by: JobSelector = "job", may_fail: bool = False) -> Reply:
        return self._control("suspend", by, may_fail)

    def resume(self, *, by: JobSelector = "job", may_fail: bool = False) -> Reply:
        return self._control("continue", by, may_fail)

    def hold(self, *, by: JobSelector = "job", may_fail: bool = False) -> Reply:
        return self._control("hold", by, may_fail)

    def release(self, *, by: JobSelector = "job", may_fail: bool = False) -> Reply:
        return self._control("release", by, may_fail)

    def cancel(self, *, by: JobSelector = "job", may_fail: bool = False) -> Reply:
        return self._control("cancel", by, may_fail)

    def _control(self, verb: JobVerb, by: JobSelector, may_fail: bool) -> Reply:
        return cast(Reply, _perform(self._run, verb, job=self, by=by, may_fail=may_fail))

    def _one(self) -> str:
        first, *others = _job_names(self._run, self.name)
        if others:
            raise InputError(f"{self.name} is an array; ask one of its jobs, as in job[0]")
        return first


Hosts = Host | str | Sequence[Host | str]


class Cluster:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._numbers = count(1)

    @property
    def master(self) -> Host:
        return self.host("master")

    @property
    def submit_host(self) -> Host:
        return Host(self._run, self._run.plan.topology.submit_host)

    @property
    def agents(self) -> list[Host]:
        return [Host(self._run, name) for name in self._run.plan.topology.with_role("agent")]

    def host(self, name: str) -> Host:
        return Host(self._run, self._run.plan.host(Model(), name))

    def submit(
        self,
        payload: str = "run-until-told",
        *,
        name: str | None = None,
        lasts: str | None = None,
        user: str = "alice",
        host: Host | str | None = None,
        count: int | str = 1,
        after: Job | Sequence[Job] = (),
        traits: str | Sequence[str] = (),
        rerun: bool = True,
        spans: int = 1,
        options: str | Sequence[str] = (),
        may_fail: bool = False,
    ) -> Job:
        name = f"job-{next(self._numbers)}" if name is None else name
        what = {
            "payload": payload,
            "lasts": lasts,
            "count": count,
            "traits": traits,
            "rerun": rerun,
            "options": options,
        }
        _perform(
            self._run, "submit", as_=name, user=user, host=host, after=after, spans=spans, may_fail=may_fail, **what
        )
        return Job(self._run, name)

    def fault(
        self, fault: str | Fault, on: Hosts, peers: Hosts | None = None, *, daemon: str | None = None
    ) -> AbstractContextManager[None]:
        """Takes a built-in name, a file or an object. The fault is confirmed on entry, and healed on exit."""
        self._run.faults_unentered += 1
        return self._fault(fault, on, peers, daemon)

    @contextmanager
    def _fault(self, fault: str | Fault, on: Hosts, peers: Hosts | None, daemon: str | None) -> Iterator[None]:
        self._run.faults_unentered -= 1
        if isinstance(fault, Fault):
            if not on or peers or daemon or _LANE.get() is not None:
                raise InputError(
                    "a Fault object takes hosts and no peers or daemon, and cannot be used in `together` or `when`"
                )
            yield from self._own_fault(fault, on)
            return
        label = f"fault-{next(self._numbers)}"
        _perform(
            self._run,
            "fault",
            name=fault,
            on=on,
            daemon=daemon,
            as_=label,
            **({} if peers is None else {"peers": peers}),
        )
        token = _OVER_ALREADY.set(fault if find_fault(Model(), "", str(fault)).lasts else "")
        try:
            yield
        finally:
            _OVER_ALREADY.reset(token)
            if not self._run.is_over:
                _perform(self._run, "heal", fault=label)

    def _own_fault(self, fault: Fault, on: Hosts) -> Iterator[None]:
        run, name = self._run, type(fault).__name__
        names = run.plan.hosts(Model(), "", decode(node_of(on), list[str]))
        if run.plan.setup.site:
            run.plan.lacking.append(f"nothing could undo {name} on a site, if this run were killed")
        number = run.call(lambda experiment: experiment.parts.faults.order_own(name, names))
        hosts = [Host(run, host) for host in names]

        def unless_over(work: Callable[[], None]) -> None:
            if not run.is_over:
                work()

        with ExitStack() as undoing:
            undoing.callback(unless_over, lambda: run.record(FaultHealed(number)))
            for host in hosts:
                fault.inject(host)
                undoing.callback(unless_over, partial(fault.undo, host))
            run.record(FaultChecked(number, took_effect := all(map(fault.took_effect, hosts))))
            if took_effect:
                yield
                return
        run.end("abandoned", reason := f"the fault {name} was not seen to take effect")
        raise Abandoned(reason)

    def together(self, *lanes: Callable[[], object]) -> None:
        """Starts what these functions do at one moment. Inside them, calls return nothing."""
        _perform(self._run, "together", lanes=[_noted(lane) for lane in lanes])

    def when_acknowledged(self, command: str, then: Callable[[], object]) -> None:
        _perform(self._run, "when", acknowledged=command, steps=_noted(then))

    def partition(self, side: Hosts, other_side: Hosts | None = None) -> AbstractContextManager[None]:
        """With one side given, cuts it off from every other host."""
        return self.fault("black-hole", side, other_side)

    def pause(self, duration: str) -> None:
        _perform(self._run, "pause", for_=duration)

    def settle(self) -> None:
        """Watches until every promise that is now running has been kept or broken."""
        _perform(self._run, "settle")


def _job_names(run: Run, name: str) -> list[str]:
    if _LANE.get() is not None:
        raise InputError(
            f"a function for `together` or `when` is called at once, to note its steps, so it cannot look at job {name}"
        )
    return [member.name for member in run.plan.members(Model(), "", [name])]
