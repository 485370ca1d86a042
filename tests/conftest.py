import json
import signal
from dataclasses import replace
from typing import NamedTuple

import pytest
from histories import events_in

from gridquake import Cluster
from gridquake.cli.main import main
from gridquake.planning.setup import choose
from gridquake.pytest_plugin.outcomes import require
from gridquake.runner.run import Run
from gridquake.runtimes.registry import runtime_named
from gridquake.scenario.model import Needs, Scenario


def pytest_configure():
    # A shell's background job ignores it, and so would the runs that the tests interrupt.
    signal.signal(signal.SIGINT, signal.default_int_handler)


class Ran(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def results(self):
        return json.loads(self.out)["results"]

    @property
    def accused(self):
        return {violation["invariant"] for result in self.results for violation in result["violations"]}


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Runs the command line in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        return Ran(status, *capsys.readouterr())

    return run


@pytest.fixture
def engine():
    require(runtime_named("docker"))


class Trial:
    """A cluster that the test concludes itself, to look at the verdict and the history."""

    def __init__(self, setup, needs):
        self.run = Run(setup, Scenario("trial", needs), print)
        self.cluster = Cluster(self.run)
        self.result = None

    def conclude(self):
        self.result = self.result or self.run.conclude()
        return self.result

    def events(self, kind=object):
        return events_in(self.conclude().dir, kind)


@pytest.fixture
def trial(tmp_path):
    trials = []

    def make(runtime="sim", scheduler="reference", config=None, faults=(), **choices):
        require(runtime_named(runtime))
        trials.append(
            Trial(
                replace(choose(scheduler, runtime), out=tmp_path, **choices),
                Needs(config=config or {}, faults=list(faults)),
            )
        )
        return trials[-1]

    yield make
    for made in trials:
        made.conclude()
