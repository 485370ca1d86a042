"""A cluster that cannot start is given up early, with the cause."""

import resource
import sys

import pytest

from gridquake.runner.clusters import readiness
from gridquake.runtimes import descriptors

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the local runtime needs Linux")

COMPOSE = "x-gridquake: {roles: {master: head, agent: node}}\nservices: {head: {image: none}, node: {image: none}}"
SCHEDULER = """
daemons:
  boss: {role: master, process: ^sleep 600$, probes: {query: PROBE}}
  worker: {role: agent, process: ^sh -c echo.*worker$}
local:
  master: exec sleep 600
  agent: |
    while :; do sh -c 'echo "bad key: Colour"; sleep LIFE; exit 1' worker; done
commands:
  submit: "false"
  status: "true"
  closed: CLOSED
  ready: echo "node is drained (Low RealMemory)"; READY
output: {submitted: (?P<id>.), job: (?P<id>.)(?P<state>.), states: {queued: q}}
"""


@pytest.fixture
def start(cli, tmp_path, monkeypatch):
    for name, value in {"TIMEOUT_S": 20, "_EXAMINE_EVERY_S": 0.1, "_EXITING_S": 0.3, "_CLOSED_S": 0.3}.items():
        monkeypatch.setattr(readiness, name, value)

    def run(**parts):
        text = SCHEDULER
        for name, value in ({"PROBE": "exit 0", "LIFE": "600", "CLOSED": "exit 0", "READY": "false"} | parts).items():
            text = text.replace(name, value)
        (tmp_path / "scheduler.yaml").write_text(text)
        (tmp_path / "compose.yaml").write_text(COMPOSE)
        (tmp_path / "s.yaml").write_text("steps: [run: {host: master, command: 'true'}]")
        return cli("run", "s.yaml", "--scheduler=.", "--runtime=local", "--json")

    return run


def test_a_daemon_that_exits_at_every_start_is_named_with_its_last_lines(start):
    first, *rest = start(LIFE="0.1").results[0]["reason"].splitlines()
    assert first.startswith("the cluster cannot start: the worker daemon on node has exited at least ")
    assert rest[-1] == "  bad key: Colour"


def test_a_daemon_that_may_be_waiting_for_its_master_is_told_of_and_given_time(start, monkeypatch):
    monkeypatch.setattr(readiness, "TIMEOUT_S", 3)
    ran = start(LIFE="0.1", PROBE="exit 1")
    assert "the worker daemon on node has exited at least" in ran.err
    assert ran.results[0]["reason"].startswith("the cluster was not ready after 3 s: node is drained")
    assert "bad key: Colour" in ran.results[0]["reason"]


def test_a_host_that_the_scheduler_has_closed_is_named_with_the_reason(start):
    cause = "the scheduler has taken node out of service: node is drained (Low RealMemory)"
    assert start(CLOSED="echo node").results[0]["reason"] == f"the cluster cannot start, because {cause}"


def test_a_run_raises_a_low_limit_on_descriptors(cli):
    before = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (256, before[1]))
    try:
        cli("run", "healthy", "--runtime=sim")
        assert resource.getrlimit(resource.RLIMIT_NOFILE)[0] == min(before[1], 65536)
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, before)


def test_the_limit_is_raised_as_far_as_macos_lets_it(monkeypatch):
    limits = [(256, resource.RLIM_INFINITY)]

    def setrlimit(_, wanted):
        if not 0 <= wanted[0] <= 24576:
            raise ValueError("current limit exceeds maximum limit")
        limits.append(wanted)

    monkeypatch.setattr(resource, "getrlimit", lambda _: limits[-1])
    monkeypatch.setattr(resource, "setrlimit", setrlimit)
    descriptors.raise_own_limit()
    assert limits[-1] == (10240, resource.RLIM_INFINITY)
