"""Carries out one load run, from its options to its result."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from gridquake.figures.model import describe_replay
from gridquake.history.errors import InputError
from gridquake.load.conductor import Conductor
from gridquake.load.gateway import Gateway
from gridquake.load.generator import our_locust, their_locust
from gridquake.load.messages import new_socket_path
from gridquake.load.mix import share_out
from gridquake.load.options import Load
from gridquake.planning.setup import Setup
from gridquake.runner.errors import Abandoned, Unsupported
from gridquake.runner.experiment import Experiment
from gridquake.runner.run import Run
from gridquake.runtimes.protocol import Progress
from gridquake.verdicts.result import Result


def plan_load(setup: Setup, load: Load, progress: Progress) -> Callable[[], Result]:
    """Checks the options now, and returns a function that starts the run."""
    _check(setup, load)
    if load.replay:
        progress(describe_replay(load.replay))
    run = Run(setup, load.scenario(), progress)
    if load.fault:
        run.plan.add(load.fault_step())
    return partial(_carry_out, run, load, share_out(load, run.plan), progress)


def _carry_out(run: Run, load: Load, mix: dict[str, int], progress: Progress) -> Result:
    try:
        with suppress(Abandoned, Unsupported):
            run.consult(partial(_conduct, run, load, mix, progress))
    except BaseException as error:
        run.give_up(error)
    return run.conclude()


def _check(setup: Setup, load: Load) -> None:
    if not setup.runtime_type.is_real:
        raise InputError("load is measured in real time; choose the local, docker or attach runtime")
    if not (site := setup.site):
        return
    if (load.most_jobs or 0) > site.max_jobs:
        raise InputError(f"--max-jobs is more than the site's max_jobs of {site.max_jobs}")
    if (load.time_s or 0) > site.wall_time.seconds / 2:
        raise InputError("the load may take half of the site's wall_time; the jobs need the other half to end")


async def _conduct(run: Run, load: Load, mix: dict[str, int], progress: Progress, experiment: Experiment) -> None:
    gateway = Gateway(load, run.plan, experiment.parts)
    assert run.files
    with _place_for_socket(load) as socket:
        async with (
            their_locust() if load.socket else our_locust(socket, mix, load.workers, run.files) as locust,
            gateway.serving(socket),
        ):
            await Conductor(load, run.plan, experiment.parts, gateway, locust, progress).conduct()


@contextmanager
def _place_for_socket(load: Load) -> Iterator[Path]:
    socket = load.socket or new_socket_path()
    try:
        yield socket
    finally:
        # The folder of a user's own locust is removed too, because that locust may have been killed.
        with suppress(OSError):
            socket.parent.rmdir()
