from datetime import datetime, timedelta

import pytest

OPEN_PBS, TORQUE = "0008;Server@head;", "08;PBS_Server.412;"
STARTED = "0006;Server@head;Fil;Server@head;Version 23.06.06, started, initialization type = 1"
RUN = "Job;{job}.head;Job Run at request of Scheduler@head on exec_vnode (n1:ncpus=1)"


def log(lines):
    return [f"{datetime(2026, 2, 3) + timedelta(seconds=5 * n):%m/%d/%Y %T};{line}" for n, line in enumerate(lines)]


def server(job, status, head=OPEN_PBS):
    return [head + RUN.format(job=job), f"{head}Job;{job}.head;Exit_status={status} resources_used.mem=0kb"]


def torque(job, status):
    return server(job, status, TORQUE)


def accounting(job, status):
    fields = "user=u exec_host=n1/0"
    return [f"S;{job}.head;{fields}", f"{'R' if status < 0 else 'E'};{job}.head;{fields} Exit_status={status}"]


@pytest.mark.parametrize("write", [server, torque, accounting])
def test_loops(check, write):
    assert check(log(write(7, -3) * 7)).accused == {"no-retry-loop"}
    assert check(log(write("7[2]", -3) * 7)).accused == {"no-retry-loop"}
    # These jobs were run again by an order, or failed by themselves, or were deleted.
    assert check(log(write(7, -11) * 7 + write(7, 0))).status == 0
    for status in 0, 1, 271:
        lines = [line for job in range(30) for line in write(job, status)]
        assert check(log(lines + write(30, 0))).status == 0


@pytest.mark.parametrize(
    ("line", "kind", "hosts"),
    [
        ("0002;Server@head;Node;n2.example;node down: communication closed", "node-down", ["n2.example"]),
        ("04;PBS_Server.9;Svr;check;node n2 not detected in 600 seconds, marking node down", "node-down", ["n2"]),
        (OPEN_PBS + "Job;7.head;send of job to n2 failed error = 15010", "undeliverable", ["n2"]),
        ("0040;pbs_sched;Svr;server_info;pbs_statserver failed:  (15031)", "unresponsive", []),
        ("0001;Server@head;Svr;Server@head;main, Failed to initialize PBS dataservice", "cannot-start", ["head"]),
        ("0001;Server@head;Svr;Server@head;routine, something new", "unknown-error", ["head"]),
        ("01;PBS_Server.9;Svr;PBS_Server;LOG_ERROR::routine, something new", "unknown-error", []),
    ],
)
def test_trouble_is_named(check, line, kind, hosts):
    (result,) = check(log([line])).results
    assert [(it["kind"], list(it["hosts"])) for it in result["incidents"]] == [(kind, hosts)]


def test_a_restart_needs_an_order(check):
    stopped = OPEN_PBS + "Svr;Server@head;Server shutdown completed"
    assert check(log([STARTED, stopped, STARTED])).status == 0
    assert check(log([STARTED, STARTED])).results[0]["incidents"][0]["kind"] == "crash"


def test_a_failed_launch_in_the_accounting_log_is_named(check):
    (incident,) = check(log(accounting(7, -3))).results[0]["incidents"]
    assert (incident["kind"], list(incident["hosts"])) == ("job-failure", ["n1"])


def test_an_end_with_no_status_stops_a_pass(check):
    ran = check(log([*accounting(6, 0), "E;7.head;user=u exec_ho", *accounting(8, 0)]))
    assert (ran.status, ran.results[0]["incidents"][0]["kind"]) == (3, "unread")
