"""The `cluster` fixture of a Python test. Each call is one step of a scenario."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import partial
from itertools import count
from typing import Literal

from gridquake.api.calls import LANE, OVER_ALREADY, noted, perform
from gridquake.api.handles import Host, Job, Witness
from gridquake.history.errors import InputError
from gridquake.history.events import FaultChecked, FaultHealed
from gridquake.runner.errors import Abandoned
from gridquake.runner.run import Run
from gridquake.scenario.faults import find_fault
from gridquake.scenario.yaml_file import Model, decode, node_of

__all__ = ["Cluster", "Fault", "Host", "Job", "Witness"]
# A mistake is in the user's test, so pytest does not need to show this module's frames.
__tracebackhide__ = True
Hosts = Host | str | Sequence[Host | str]


class Fault(ABC):
    """The base class for a fault of your own. The methods may run commands on the host."""

    @abstractmethod
    def inject(self, host: Host) -> None: ...

    @abstractmethod
    def took_effect(self, host: Host) -> bool: ...

    @abstractmethod
    def undo(self, host: Host) -> None: ...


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
        touches: Literal["nothing"] | None = None,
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
            "touches": touches,
        }
        perform(
            self._run, "submit", as_=name, user=user, host=host, after=after, spans=spans, may_fail=may_fail, **what
        )
        return Job(self._run, name)

    def fault(
        self, fault: str | Fault, on: Hosts, peers: Hosts | None = None, *, daemon: str | None = None
    ) -> AbstractContextManager[None]:
        """Makes a fault for the length of a `with` block. `fault` is a built-in name, a file or a Fault object.

        The fault is confirmed when the block begins, and is healed when the block ends.
        """
        self._run.faults_unentered += 1
        return self._fault(fault, on, peers, daemon)

    @contextmanager
    def _fault(self, fault: str | Fault, on: Hosts, peers: Hosts | None, daemon: str | None) -> Iterator[None]:
        self._run.faults_unentered -= 1
        if isinstance(fault, Fault):
            if not on or peers or daemon or LANE.get() is not None:
                raise InputError(
                    "a Fault object takes hosts and no peers or daemon, and cannot be used in `together` or `when`"
                )
            yield from self._own_fault(fault, on)
            return
        label = f"fault-{next(self._numbers)}"
        perform(
            self._run,
            "fault",
            name=fault,
            on=on,
            daemon=daemon,
            as_=label,
            **({} if peers is None else {"peers": peers}),
        )
        token = OVER_ALREADY.set(fault if find_fault(Model(), "", str(fault)).lasts else "")
        try:
            yield
        finally:
            OVER_ALREADY.reset(token)
            if not self._run.is_over:
                perform(self._run, "heal", fault=label)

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
        """Starts the steps of all these functions at the same moment. Inside the functions, calls return nothing."""
        perform(self._run, "together", lanes=[noted(lane) for lane in lanes])

    def when_acknowledged(self, command: str, then: Callable[[], object]) -> None:
        """Returns at once. The steps of `then` run as soon as the scheduler acknowledges such a command."""
        perform(self._run, "when", acknowledged=command, steps=noted(then))

    def partition(self, side: Hosts, other_side: Hosts | None = None) -> AbstractContextManager[None]:
        """Cuts the network between two groups of hosts. A single group is cut off from every other host."""
        return self.fault("black-hole", side, other_side)

    def pause(self, duration: str) -> None:
        perform(self._run, "pause", for_=duration)

    def settle(self) -> None:
        """Waits until every open promise has been kept or broken."""
        perform(self._run, "settle")
