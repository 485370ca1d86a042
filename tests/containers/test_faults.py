"""Each network fault, measured from inside a host with a real request to the master."""

import json

import pytest

from gridquake.history.events import DaemonExited, FaultChecked

pytestmark = pytest.mark.needs_quiet

ASK = """python3 -c '
import asyncio, json, time
from reference.linux.transport import GrpcTransport
async def ask():
    start, outcome = time.monotonic(), "answered"
    try:
        await GrpcTransport().call("master:7000", "GetSettings", b"{}", 1.5)
    except OSError as error:
        outcome = type(error).__name__
    print(json.dumps([outcome, time.monotonic() - start]))
asyncio.run(ask())
'"""


def test_network_faults_strike_only_their_own_link_and_heal(trial):
    run = trial("docker")
    victim, bystander, _ = run.cluster.agents

    def ask(host):
        return json.loads(host.run(ASK).stdout)

    outcomes = {
        "slow-link": "answered",
        "stalled-link": "TimeoutError",
        "reset-link": "ConnectionError",
        "black-hole": "TimeoutError",
    }
    for fault, expected in outcomes.items():
        with run.cluster.fault(fault, victim, run.cluster.master):
            outcome, took_s = ask(victim)
            assert outcome == expected, fault
            assert took_s >= 0.6 or fault == "reset-link"
            assert ask(bystander)[0] == "answered"
        assert ask(victim)[0] == "answered"
    assert [event.took_effect for event in run.events(FaultChecked)] == [True] * 4
    assert run.result.verdict == "passed"


def test_a_kill_that_the_harness_did_not_order_is_a_crash(trial):
    run = trial("docker", hosts=1)
    run.cluster.host("agent-1").crash_and_restart()
    run.cluster.master.run("kill -9 $(grep -lzx 'maste[r]' /proc/[0-9]*/cmdline | cut -d/ -f3 | sort -n | tail -1)")
    assert [event.host for event in run.events(DaemonExited)] == ["agent-1", "master"]
    assert [violation.subject for violation in run.result.violations] == ["the master daemon on master"]
