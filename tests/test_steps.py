"""A step tests what it seems to test, or is refused."""

from pathlib import Path

import pytest

from gridquake.history.errors import InputError
from gridquake.history.events import JobCommand, Submission

FREEZE = "fault: {name: freeze-daemon, on: master, for: 3s}"
FROZEN = f"together: [{FREEZE}, wait: {{job: a, is: %s, within: 500ms}}]"
AT_ITS_END = "when: {job: a, is: succeeded, steps: [settle]}"
STAYS = "expect: {job: a, stays: running, for: 1s}"


@pytest.fixture
def run(cli):
    def run(*steps, top="", options=()):
        Path("s.yaml").write_text(f"{top}\nsteps:\n" + "".join(f"- {step}\n" for step in steps))
        return cli("run", "s.yaml", "--json", *options)

    return run


@pytest.mark.parametrize(
    ("submit", "steps", "verdict"),
    [
        ("lasts: 200ms", ["wait: {witness: a, is: gone, within: 10ms}"], "violated"),
        ("lasts: 200ms", ["wait: {job: a, is: succeeded, within: 10ms}"], "violated"),
        ("lasts: 200ms", ["wait: {job: a, is: succeeded, within: 1s}"], "passed"),
        ("lasts: 2s", ["wait: {job: a, is: running}", FROZEN % "succeeded"], "violated"),
        ("lasts: 300ms", ["wait: {job: a, is: running}", FROZEN % "succeeded"], "inconclusive"),
        ("payload: succeed", ["wait: {job: a, is: running, within: 9s}"], "passed"),
        ("lasts: 1s, count: 9", ["wait: {witness: a, is: running, within: 9s}"], "passed"),
        ("payload: succeed", ["pause: 2s", "wait: {job: a, is: running, within: 9s}"], "inconclusive"),
        (
            "user: bob",
            ["fault: {name: kill-daemon, on: agent-1}", "wait: {host: agent-1, is: down, within: 5s}"],
            "passed",
        ),
        (
            "user: bob",
            ["submit: b", "hold: b", "pause: 3s", "wait: {job: [a, b], is: running, within: 2s}"],
            "violated",
        ),
        (
            "payload: kill-runner",
            ["wait: {witness: a, is: gone}", "expect: {witness: a, stays: gone, for: 5s}"],
            "violated",
        ),
        ("lasts: 2500ms", ["wait: {job: a, is: running}", f"together: [{FREEZE}, {STAYS}]"], "inconclusive"),
        ("user: bob", ["fault: {name: power-off, on: agent-1}", "start: agent-1"], "inconclusive"),
        ("user: bob", [f"when: {{job: a, is: running, steps: [pause: 1s, {AT_ITS_END}, finish: a]}}"], "passed"),
        ("user: bob", ["wait: {job: a, is: running}", "cancel: a", "wait: {job: a, is: held, within: 9s}"], "violated"),
    ],
)
def test_a_step_is_judged_by_what_happened_and_when(run, submit, steps, verdict):
    assert run(f"submit: {{as: a, {submit}}}", *steps).results[0]["verdict"] == verdict


def test_a_state_between_two_looks_is_no_ground_for_accusing(run):
    lanes = "together: [wait: {job: a, is: held, within: 5s}, [hold: a, release: a]]"
    verdicts = {it["verdict"] for it in run("submit: a", lanes, options=["--repeat=8", "--rough-network"]).results}
    assert verdicts == {"passed", "inconclusive"}


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        ("wait: {job: a, is: running, within: }", "'within' has no value"),
        ("submit: {as: b, host: ''}", "'host' has no value"),
        ("fault: {name: black-hole, on: agent-1, peers: []}", "peers is empty"),
        ("fault: {name: power-off, host_of: a}", "as in a.0"),
        ("submit: {as: b, traits: locl}", "did you mean 'local'"),
        ("submit: {as: b, count: size.slot}", "did you mean 'slots'"),
        ("submit: {as: b, payload: ignore-sigterm, lasts: 9s}", "a payload like any other"),
    ],
)
def test_a_slip_that_would_test_something_else_is_refused(run, step, cause):
    ran = run("submit: {as: a, count: 2}", step)
    assert (ran.status, ran.err.startswith("gridquake: s.yaml:4: "), cause in ran.err) == (2, True, True), ran.err


@pytest.mark.parametrize("top", ["traits: lanch-fails", "groups: {backup: {percent: 40}}", "config: {kill_wait_s: 5}"])
def test_so_is_one_above_the_steps(run, top):
    assert run("submit: a", top=top).err.startswith("gridquake: s.yaml:1: ")


@pytest.mark.parametrize(
    ("step", "promise", "verdict"),
    [
        ("expect: {job: a, stays: [queued, running], for: promise.%s}", "outage_time", "unsupported"),
        ("wait: {job: a, is: running, within: promise.%s}", "start_time", "unsupported"),
        ("pause: promise.%s", "outage_time", "unsupported"),
        ("pause: 0.01 * promise.%s", "host_timeout", "passed"),
    ],
)
def test_a_promise_of_none_is_no_length_of_time(run, step, promise, verdict):
    Path("mine").mkdir()
    Path("mine/scheduler.yaml").write_text(f"extends: reference\npromises: {{{promise}: {{value: none, basis: no}}}}")
    assert run("submit: a", step % promise, options=["--scheduler=mine"]).results[0]["verdict"] == verdict


def test_an_inner_repeat_counts_for_itself(run):
    inner = "repeat: {times: 2, steps: [submit: {as: j$n}]}"
    assert run(f"repeat: {{times: 1, steps: [{inner}]}}", "finish: [j1, j2]").status == 0


def test_hosts_and_jobs_are_equal_by_name(trial):
    cluster = trial().cluster
    (jobs := cluster.submit(count=2, host="agent-2")).wait("running")
    assert jobs[0].host == jobs[1].host == "agent-2" != cluster.agents[0]
    assert {jobs[0].host} < set(cluster.agents) and list(jobs) == [jobs[0], jobs[1]]


def test_an_array_can_be_gone_through_in_a_lane(trial):
    cluster = (run := trial()).cluster
    jobs = cluster.submit(count=3)
    cluster.together(lambda: [job.cancel() for job in jobs], cluster.settle)
    assert len(run.events(JobCommand)) == 3


def test_no_step_is_taken_to_be_under_a_fault_that_is_over(trial):
    cluster = (run := trial()).cluster
    with pytest.raises(InputError, match="reboot has healed itself"), cluster.fault("reboot", "agent-1"):
        cluster.submit()
    with pytest.raises(InputError, match="peers is empty"), cluster.partition("agent-1", cluster.agents[9:]):
        cluster.submit()
    assert not run.events(Submission)
