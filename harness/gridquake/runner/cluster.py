"""The `cluster` that a test written in Python gets. Each call is one step of a scenario."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from itertools import count
from typing import Any, cast

from gridquake.history.errors import InputError
from gridquake.history.events import HostSelector, HostVerb, JobSelector, JobState, JobVerb, Reply
from gridquake.runner.errors import Abandoned
from gridquake.runner.run import Run
from gridquake.runtimes.protocol import Output
from gridquake.scenario import steps
from gridquake.scenario.yaml_file import Model, node_of


def _perform(run: Run, verb: str, **arguments: object) -> Any:
    """Goes through the same checks as a step in a file."""
    return run.perform(steps.decode_step(node_of({verb: arguments})))


class Host:
    def __init__(self, run: Run, name: str) -> None:
        self._run = run
        self.name = name

    def __str__(self) -> str:
        return self.name

    def __repr__(self) -> str:
        return f"Host({self.name!r})"

    def drain(self, *, by: HostSelector = "name", may_fail: bool = False) -> Reply:
        return self._control("drain", by, may_fail)

    def undrain(self, *, by: HostSelector = "name", may_fail: bool = False) -> Reply:
        return self._control("undrain", by, may_fail)

    def shutdown(self, *, by: HostSelector = "name", may_fail: bool = False) -> Reply:
        """A peaceful shutdown: running jobs finish first."""
        return self._control("shutdown", by, may_fail)

    def start(self, *, by: HostSelector = "name", may_fail: bool = False) -> Reply:
        return self._control("start", by, may_fail)

    def wait(self, state: steps.HostState, *, within: str | None = None) -> None:
        _perform(self._run, "wait", host=self, is_=state, within=within)

    def crash_and_restart(self, daemon: str | None = None) -> None:
        """Kills one daemon or all of the host's, and waits for their supervisor to bring them back."""
        _perform(self._run, "fault", name="kill-daemon", on=self, daemon=daemon, as_="crash")
        _perform(self._run, "heal", fault="crash")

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
        self._run.consult(lambda experiment: experiment.parts.observers.catch_up())
        return self._run.read(lambda world: sum(world.job(name).starts for name in names))

    def wait(self, *states: steps.WitnessState, within: str | None = None) -> None:
        _perform(self._run, "wait", witness=self._name, is_=states, within=within)

    def expect(self, *stays: steps.WitnessState, for_: str) -> None:
        _perform(self._run, "expect", witness=self._name, stays=stays, for_=for_)


class Job:
    """A job as the scheduler shows it, or a whole array, whose jobs are `array[index]`."""

    def __init__(self, run: Run, name: str) -> None:
        self._run = run
        self.name = name
        self.witness = Witness(run, name)

    def __str__(self) -> str:
        return self.name

    def __repr__(self) -> str:
        return f"Job({self.name!r})"

    def __getitem__(self, index: int) -> "Job":
        return Job(self._run, _job_names(self._run, self.name)[index])

    @property
    def state(self) -> JobState | None:
        name = self._one()
        return self._run.read(lambda world: world.job(name).state)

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
        user: str = "alice",
        host: Host | str | None = None,
        count: int | str = 1,
        after: Job | Sequence[Job] = (),
        traits: str | Sequence[str] = (),
        rerun: bool = True,
        options: str | Sequence[str] = (),
        may_fail: bool = False,
    ) -> Job:
        name = f"job-{next(self._numbers)}" if name is None else name
        what = {"payload": payload, "count": count, "traits": traits, "rerun": rerun, "options": options}
        _perform(self._run, "submit", as_=name, user=user, host=host, after=after, may_fail=may_fail, **what)
        return Job(self._run, name)

    @contextmanager
    def fault(self, name: str, on: Hosts, peers: Hosts = (), *, daemon: str | None = None) -> Iterator[None]:
        """The fault is confirmed on entry, and healed on exit."""
        label = f"fault-{next(self._numbers)}"
        _perform(self._run, "fault", name=name, on=on, peers=peers, daemon=daemon, as_=label)
        try:
            yield
        finally:
            if not self._run.is_over:
                _perform(self._run, "heal", fault=label)

    def partition(self, side: Hosts, other_side: Hosts = ()) -> AbstractContextManager[None]:
        """With one side given, cuts it off from every other host."""
        return self.fault("black-hole", side, other_side)

    def settle(self) -> None:
        """Watches until every promise that is now running has been kept or broken."""
        _perform(self._run, "settle")


def _job_names(run: Run, name: str) -> list[str]:
    return [member.name for member in run.plan.members(Model(), "", [name])]
