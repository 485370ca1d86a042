"""HTCondor's job event logs: each kind of incident, beside the healthy events that look like it."""

import json

import pytest

SUBMITTED = 0, "Job submitted from host: <192.0.2.9:9618>"
DONE = 5, "Job terminated.", "(1) Normal termination (return value 0)"
EVICTED = 4, "Job was evicted.", "(0) Job was not checkpointed."
CUT_OFF = 22, "Job disconnected, attempting to reconnect", "Socket between submit and execute hosts closed unexpectedly"
RECONNECTED = 23, "Job reconnected to slot1@n1"
LOST = 24, "Job reconnection failed", "Job disconnected too long", "Can not reconnect to slot1@n1, rescheduling job"
REMOVED = 9, "Job was aborted.", "via condor_rm (by user u)"


def on(host):
    return 1, "Job executing on host: <192.0.2.1:9618>", f"SlotName: slot1_1@{host}"


def held(reason, code):
    return 12, "Job was held.", reason, f"Code {code} Subcode 0"


def exception(reason):
    return 7, "Shadow exception!", reason


def text(*stories):
    """Each story is one job's events, a minute apart."""
    lines = []
    for minute in range(max(map(len, stories))):
        for job, story in enumerate(stories, 1):
            for kind, head, *details in story[minute : minute + 1]:
                lines += [f"{kind:03} ({job:03}.000.000) 2026-02-03 10:{minute:02}:00 {head}"]
                lines += [*(f"\t{it}" for it in details), "..."]
    return lines


def kinds(ran):
    return [incident["kind"] for incident in ran.results[0]["incidents"]]


GOOD = [SUBMITTED, on("n1"), DONE]


@pytest.mark.parametrize(
    "story",
    [
        [on("n1"), EVICTED, on("n2"), DONE],
        [on("n1"), CUT_OFF, RECONNECTED, DONE],
        [on("n1"), DONE, DONE],
        [on("n1"), DONE, SUBMITTED, on("n2"), DONE],
        [on("n1"), REMOVED],
        [on("n1"), *[(21, "Warning from starter on slot1@n1:", "a remark")] * 8, DONE],
        [on("n1"), *[(21, "Message from starter on slot1@n1:", "a remark")] * 8, DONE],
        [on("n1"), (5, "Job terminated.", "(0) Abnormal termination (signal 11)")],
        [on("n1"), held("via condor_hold (by user u)", 1)],
        [on("n1"), held("Job has gone over memory limit of 128 megabytes.", 34)],
        [on("n1"), held("Transfer input files failure: reading from file a: (errno 2) No such file or directory", 13)],
        [on("n1"), exception("Error from slot1@n1: a passing trouble"), on("n2"), DONE],
    ],
)
def test_a_healthy_story(check, story):
    ran = check(text(story, GOOD))
    assert (ran.status, kinds(ran)) == (0, [])


@pytest.mark.parametrize(
    ("story", "kind", "hosts"),
    [
        ([on("n1"), CUT_OFF, LOST, on("n2"), DONE], "node-down", ["n1"]),
        ([on("n1"), DONE, on("n2"), DONE], "double-run", ["n2"]),
        ([on("n1"), on("n2"), DONE], "double-run", ["n1", "n2"]),
        ([on("n1"), exception("Error from slot1@n1: No space left on device")], "out-of-resources", ["n1"]),
    ],
)
def test_one_case_among_many_good_jobs_is_named(check, story, kind, hosts):
    ran = check(text(story, *[GOOD] * 40))
    (incident,) = ran.results[0]["incidents"]
    assert (ran.status, incident["kind"], incident["hosts"], incident["jobs"]) == (3, kind, hosts, ["1.0"])


@pytest.mark.parametrize(("bad", "good", "named"), [(1, 40, []), (1, 2, ["job-failure"]), (10, 300, ["job-failure"])])
def test_holds_are_named_if_they_are_many_or_a_large_share(check, bad, good, named):
    story = [on("n1"), held("Error from slot1@n1: the container did not start", 6)]
    assert kinds(check(text(*[story] * bad, *[GOOD] * good))) == named


@pytest.mark.parametrize(
    ("event", "daemon"),
    [
        (exception("Assertion ERROR on (ad)"), "shadow"),
        (exception("Error from slot1@n1: Assertion ERROR on (ad)"), "starter"),
        ((21, "Error from starter on slot1@n1:", "Assertion ERROR on (ad)"), "starter"),
    ],
)
def test_an_assertion_is_a_crash(check, event, daemon):
    (violation,) = check(text([on("n1"), event])).results[0]["violations"]
    assert violation["subject"].startswith(f"the {daemon} daemon")


def test_a_loop_names_the_host_that_causes_it(check):
    ran = check(text([on("n3"), exception("Error from slot1@n3: no such image")] * 8, GOOD))
    incident = ran.results[0]["incidents"][0]
    assert (ran.accused, incident["kind"], incident["hosts"]) == ({"no-retry-loop"}, "loop", ["n3"])


@pytest.mark.parametrize(
    ("whole", "damaged"),
    [
        ("001 (002.000.000)", "0#1 (002.000.000)"),
        ("(002.000.000) 2026-02-03 10:01", "(002.000.000) 2026-02-03 1"),
        ("(002.000.000) 2026-02-03 10:01", "(002.000.000) 2026-22-03 10:01"),
        ("(return value 0)", "(ret"),
    ],
)
def test_an_event_that_cannot_be_read_stops_a_pass(check, whole, damaged):
    ran = check([line.replace(whole, damaged) for line in text(GOOD, GOOD)])
    assert (ran.status, kinds(ran)) == (3, ["unread"])


def test_an_excerpt_may_begin_in_the_middle_of_an_event(check):
    assert check(text([on("n1"), DONE], GOOD)[1:]).status == 0


@pytest.mark.parametrize(("lost", "named"), [("nothing", []), ("EventTime", ["unread"]), ("}", ["unread"])])
def test_a_json_event_that_cannot_be_read_stops_a_pass(check, lost, named):
    event = {"EventTypeNumber": 1, "Cluster": 7, "EventTime": "2026-02-03T10:00:00", "Proc": 0}
    first, last = (json.dumps(it, indent=2).splitlines() for it in (event, event | {"Cluster": 8}))
    assert kinds(check([line for line in first if lost not in line] + last)) == named


def test_three_events_about_one_lost_attempt_are_one_failure(check):
    attempt = [on("n1"), CUT_OFF, LOST, EVICTED]
    assert check(text([*attempt * 5, on("n1")])).accused == set()
    assert check(text([*attempt * 6, on("n1")])).accused == {"no-retry-loop"}
