"""The hosts and jobs that a Python test works with. Each method call is one step."""

from collections.abc import Callable, Iterator, Sequence
from typing import cast

from gridquake.api.calls import LANE, job_names, look, noted, perform
from gridquake.history.errors import InputError
from gridquake.history.events import HostSelector, HostVerb, JobSelector, JobState, JobVerb, Reply
from gridquake.runner.errors import Abandoned
from gridquake.runner.run import Run
from gridquake.runtimes.protocol import Output
from gridquake.scenario import steps
from gridquake.scenario.yaml_file import Model

# A mistake is in the user's test, so pytest does not need to show this module's frames.
__tracebackhide__ = True


class _Named:
    """An object that is equal to its own name, and to any object of its class with the same name."""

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
        """Shuts the host down peacefully. Running jobs finish first."""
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
        perform(self._run, "wait", host=self, is_=state, within=within)

    def crash_and_restart(self, daemon: str | None = None) -> None:
        """Kills one daemon, or all the host's daemons, and waits until their supervisor has restarted them."""
        perform(self._run, "fault", name="kill-daemon", on=self, daemon=daemon, for_="0s")

    def run(
        self,
        command: str,
        *,
        user: str = "root",
        touches: "Touchable | Sequence[Touchable] | None" = None,
        may_fail: bool = False,
    ) -> Output:
        """Runs a shell command. `touches` names the jobs and hosts that the command may affect, or is "nothing"."""
        how = {"user": user, "may_fail": may_fail} | ({} if touches is None else {"touches": touches})
        return cast(Output, perform(self._run, "run", host=self, command=command, **how))

    def _control(self, verb: HostVerb, by: HostSelector, may_fail: bool) -> Reply:
        return cast(Reply, perform(self._run, verb, host=self, by=by, may_fail=may_fail))


class Witness:
    """Shows what a job's process is really doing, whatever the scheduler says."""

    def __init__(self, run: Run, name: str) -> None:
        self._run = run
        self._name = name

    @property
    def starts(self) -> int:
        names = job_names(self._run, self._name)
        return look(self._run, lambda world: sum(world.job(name).starts for name in names))

    def wait(self, *states: steps.WitnessState, within: str | None = None) -> None:
        perform(self._run, "wait", witness=self._name, is_=states, within=within)

    def when(self, state: steps.WitnessState, then: Callable[[], object]) -> None:
        perform(self._run, "when", witness=self._name, is_=state, steps=noted(then))

    def expect(self, *stays: steps.WitnessState, for_: str) -> None:
        perform(self._run, "expect", witness=self._name, stays=stays, for_=for_)


class Job(_Named):
    """A job as the scheduler shows it, or a whole array. Use `array[index]` for one job of an array."""

    def __init__(self, run: Run, name: str) -> None:
        super().__init__(run, name)
        self.witness = Witness(run, name)

    def __iter__(self) -> Iterator["Job"]:
        return (Job(self._run, member.name) for member in self._run.plan.members(Model(), "", [self.name]))

    def __getitem__(self, index: int) -> "Job":
        if LANE.get() is not None and index >= 0:
            return Job(self._run, f"{self.name}.{index}")
        return Job(self._run, job_names(self._run, self.name)[index])

    @property
    def state(self) -> JobState | None:
        name = self._one()
        return look(self._run, lambda world: world.job(name).state)

    @property
    def host(self) -> Host:
        """The host on which the job's process runs."""
        name = self._one()
        hosts = self._run.read(lambda world: [process.host for process in world.job(name).processes.values()])
        if not hosts:
            self._run.end("abandoned", reason := f"job {name} is on no host; wait for it to be running first")
            raise Abandoned(reason)
        return Host(self._run, hosts[-1])

    def wait(self, *states: JobState, within: str | None = None) -> None:
        perform(self._run, "wait", job=self, is_=states, within=within)

    def when(self, state: JobState, then: Callable[[], object]) -> None:
        """Returns at once. The steps of `then` run as soon as the job is seen in this state."""
        perform(self._run, "when", job=self, is_=state, steps=noted(then))

    def expect(self, *stays: JobState, for_: str) -> None:
        perform(self._run, "expect", job=self, stays=stays, for_=for_)

    def finish(self) -> None:
        """Tells a `run-until-told` payload to succeed."""
        perform(self._run, "finish", job=self)

    def depend(self, after: "Job | Sequence[Job]", *, may_fail: bool = False) -> Reply:
        """Makes a job that is already queued wait for more jobs."""
        return cast(Reply, perform(self._run, "depend", job=self, after=after, may_fail=may_fail))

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
        return cast(Reply, perform(self._run, verb, job=self, by=by, may_fail=may_fail))

    def _one(self) -> str:
        first, *others = job_names(self._run, self.name)
        if others:
            raise InputError(f"{self.name} is an array; ask one of its jobs, as in job[0]")
        return first


Touchable = Job | Host | str
