"""Each fault, measured from inside a host by other means than its own check."""

import json
from contextlib import suppress

import pytest

from gridquake.history.events import DaemonExited, FaultChecked, MachineStalled
from gridquake.runner.errors import Abandoned
from gridquake.runner.steps import faults
from gridquake.runtimes.docker.runtime import DockerRuntime
from gridquake.scenario.faults import built_in_faults
from gridquake.scenario.steps import Heal, Inject

pytestmark = pytest.mark.needs_quiet

ASK = """python3 -c '
import asyncio, json, time
from reference.linux.transport import GrpcTransport
async def ask():
    start, outcome = time.monotonic(), "answered"
    try:
        await GrpcTransport({}).call("master:7000", "GetSettings", b"{}", 1.5)
    except OSError as error:
        outcome = type(error).__name__
    print(json.dumps([outcome, time.monotonic() - start]))
asyncio.run(ask())
'"""


def test_network_faults_strike_only_their_own_link_and_heal(trial):
    run = trial("docker", faults=["slow-link"])
    victim, bystander, _ = run.cluster.agents

    def ask(host):
        return json.loads(host.run(ASK).stdout)

    outcomes = {
        "slow-link": "answered",
        "stalled-link": "TimeoutError",
        "reset-link": "ConnectionError",
        "black-hole": "TimeoutError",
        "one-way-partition": "TimeoutError",
        "lost-reply": "TimeoutError",
        "client-hangs-up": "ConnectionError",
    }
    for fault, expected in outcomes.items():
        with run.cluster.fault(fault, victim, run.cluster.master):
            outcome, took_s = ask(victim)
            assert outcome == expected, fault
            assert took_s >= 0.6 or expected == "ConnectionError"
            assert ask(bystander)[0] == "answered"
        assert ask(victim)[0] == "answered"
    assert [event.took_effect for event in run.events(FaultChecked)] == [True] * len(outcomes)
    assert run.result.verdict == "passed"


def test_a_kill_that_the_harness_did_not_order_is_a_crash(trial):
    run = trial("docker", hosts=1)
    run.cluster.host("agent-1").crash_and_restart()
    run.cluster.master.run("kill -9 $(grep -lzx 'maste[r]' /proc/[0-9]*/cmdline | cut -d/ -f3 | sort -n | tail -1)")
    assert [event.host for event in run.events(DaemonExited)] == ["agent-1", "master"]
    assert [violation.subject for violation in run.result.violations] == ["the master daemon on master"]


PID = "$(grep -lzx 'agen[t]' /proc/[0-9]*/cmdline | cut -d/ -f3 | sort -n | tail -1)"
LOOK_UP = (
    "python3 -c 'import socket, time; t = time.time(); socket.gethostbyname(\"master\"); exit(time.time() - t > 0.7)'"
)
AWAIT_A_LOOK_UP = "until grep -q ':0035 ' /proc/net/udp; do sleep 0.1; done"
# Each succeeds on a healthy host.
SYMPTOMS = {
    "slow-names": LOOK_UP,
    "failing-names": "getent hosts master",
    "full-disk": "head -c 100000 /dev/zero >file; written=$?; rm file; exit $written",
    "read-only-spool": "touch file && rm file",
    "freeze-daemon": f"! grep -q 'State:.T' /proc/{PID}/status",
    "few-descriptors": f"awk '/open files/ {{ exit $4 < 100 }}' /proc/{PID}/limits",
    "little-memory": 'python3 -c \'open("/proc/self/oom_score_adj", "w").write("1000"); b"x" * 2**28\'',
    "starved-cpu": "timeout 1 sh -c 'n=0; while [ $((n += 1)) -lt 100000 ]; do :; done'",
    "clock-forward": "[ $(($(date +%s) - $(LD_PRELOAD= date +%s))) -lt 100 ]",
    "lossy-link": """python3 -c 'import socket
for _ in range(40): socket.create_connection(("master", 7000), 0.5).close()'""",
}


@pytest.mark.alone
def test_faults_of_a_host_show_there_and_heal(trial):
    run = trial("docker", hosts=1, faults=SYMPTOMS)
    host = run.cluster.host("agent-1")
    for fault, symptom in SYMPTOMS.items():
        with run.cluster.fault(fault, host):
            assert host.run(symptom, may_fail=True).status, fault
            # A fault of names counts only if a daemon looks a name up, as a new agent does.
            if fault == "slow-names":
                host.crash_and_restart()
                run.cluster.submit("succeed").wait("succeeded")
            elif fault == "failing-names":
                host.crash_and_restart()
                host.run(AWAIT_A_LOOK_UP)
            elif fault == "clock-forward":
                # An idle agent need not read the wall clock. The agent does so when it logs the end of a job.
                run.cluster.submit("succeed").wait("succeeded")
        assert not host.run(symptom, may_fail=True).status, fault
    run.cluster.submit("succeed").wait("succeeded")
    assert run.conclude().verdict == "passed", run.result.reason


@pytest.fixture
def own_fault(tmp_path):
    (path := tmp_path / "own.yaml").write_text(
        "primitive: script\ninject: echo $PIDS >/tmp/struck\ncheck: test -s /tmp/struck\nundo: rm /tmp/struck"
    )
    return str(path)


def test_a_script_and_links_that_the_cluster_was_not_set_up_for(trial, own_fault):
    run = trial("docker", hosts=1)
    host = run.cluster.host("agent-1")
    host.run("! test -e /tmp/struck")
    with run.cluster.fault(own_fault, host), run.cluster.fault("stalled-link", host):
        host.run(f"test $(cat /tmp/struck) = {PID}")
        assert json.loads(host.run(ASK).stdout)[0] == "TimeoutError"
    host.run("! test -e /tmp/struck")
    # So many that the proxy's own ports are sure to meet those of connections that have just closed.
    connect = (
        "import socket\nfor _ in range(4000): (s := socket.create_connection(('master', 7000), 3)).recv(999); s.close()"
    )
    host.run(f'python3 -c "{connect}"')
    assert run.conclude().verdict == "passed"


@pytest.mark.long
def test_every_fault_that_is_made_to_do_nothing_is_inconclusive(trial, monkeypatch, own_fault):
    async def do_nothing(self, fault):
        pass

    async def strike(experiment, name):
        with suppress(Abandoned):
            await experiment.perform(Inject(name=name, on=["agent-1"]))
        await experiment.perform(Heal())

    monkeypatch.setattr(DockerRuntime, "inject", do_nothing)
    monkeypatch.setattr(DockerRuntime, "heal", do_nothing)
    monkeypatch.setattr(faults, "CONFIRM_S", 0.1)
    run = trial("docker", hosts=1, faults=(names := [*built_in_faults(), own_fault]))
    for name in names:
        run.run.consult(lambda experiment, name=name: strike(experiment, name))
    assert run.conclude().verdict == "inconclusive"
    assert run.result.reason.split("; ") == [f"the fault {name} was not seen to take effect" for name in names]


@pytest.mark.alone
def test_time_for_which_a_daemon_gets_no_core_is_not_held_against_it(trial):
    run = trial("docker", hosts=1)
    master = PID.replace("agen[t]", "maste[r]")
    # It is given the least share of one core, beside loops that want all of it.
    crowd = "for n in 1 2 3 4; do taskset -c 0 timeout 5 sh -c 'while :; do :; done' & done; wait"
    run.cluster.master.run(f"taskset -apc 0 {master}; renice 19 $(ls /proc/{master}/task); {crowd}")
    starved = [event for event in run.events(MachineStalled) if "cores" in event.cause]
    assert sum(event.latest - event.earliest for event in starved) > 1
    assert run.result.violations == []
