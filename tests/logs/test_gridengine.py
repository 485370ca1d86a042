import json

import pytest

HEADS = {"8": "02/03/2026 10:00:{:02}|{:>6.6}|{}|", "9": "2026-02-03 10:00:{:02}.000001|{:>12.12}|03|{}|"}
STARTED = "main qm I|starting up SGE 8.1.9 (lx-amd64)"
FINISHED = "worker qm I|job 1.1 finished on host n1"


def messages(*lines, version="8"):
    parts = (line.split(" ", 2) for line in lines)
    return [HEADS[version].format(n, thread, host) + text for n, (thread, host, text) in enumerate(parts)]


def incidents(ran):
    return [(it["kind"], list(it["hosts"])) for it in ran.results[0]["incidents"]]


@pytest.mark.parametrize("version", HEADS)
@pytest.mark.parametrize(
    ("line", "kind", "host"),
    [
        ("main qm C|abort qmaster startup due to communication errors", "cannot-start", "qm"),
        ("main n2 C|can't switch to admin_user", "cannot-start", "n2"),
        ('worker qm E|got max. unheard timeout for target "execd" on host "n2", can\'t deliver job "4"', "node-down",
         "n2"),
        ('listener qm E|commlib error: got read error (closing "n2.example/execd/1")', "node-down", "n2.example"),
        ("worker qm E|queue all.q marked QERROR as result of job 4's failure at host n2", "node-drained", "n2"),
        ('timer qm W|failed to deliver job 4.1 to queue "all.q@n2"', "undeliverable", "n2"),
        ('worker qm E|execd@n2 reports running job (4.1/master) in queue "q@n2" that was not '
         'supposed to be there - killing', "double-run", "n2"),
        ("worker qm E|scheduler tries to schedule job 4.1 twice", "double-run", "qm"),
        ('event-master qm W|acknowledge timeout after 600 seconds for event client (schedd:0) on host "qm"',
         "unresponsive", "qm"),
        ('timer qm E|error opening file "/sge/common/accounting" for writing: Permission denied', "accounting", "qm"),
        ('worker qm E|error writing object with key "JOB:4" into berkeley database: (22) Invalid argument', "lost-job",
         "qm"),
        ("worker qm W|job 4.1 failed on host n2 general before job because: No space left on device",
         "out-of-resources", "qm"),
        ("worker qm W|job 4.1 failed on host n2 general in prolog because: exit_status of prolog = 1", "job-failure",
         "n2"),
        ("main n2 E|shepherd of job 4.1 died through signal = 9", "job-failure", "n2"),
        ('worker qm E|root unable to sync state with remote execd for the deletion of job "4"', "unkillable", "qm"),
        ("worker qm E|a message from a later release", "unknown-error", "qm"),
        ("worker qm C|a message from a later release", "unknown-error", "qm"),
    ],
)  # fmt: skip
def test_trouble_is_named_and_stops_a_pass(check, version, line, kind, host):
    ran = check(messages(FINISHED, line, version=version))
    assert (ran.status, incidents(ran)) == (3, [(kind, [host])])


@pytest.mark.parametrize(
    ("line", "subject"),
    [
        ("worker qm C|!!!!!!!!!! got NULL element for JB_owner !!!!!!!!!!", "the qmaster daemon on qm"),
        ("main n2 E|shepherd of job 4.1 died through signal = 11", "the shepherd daemon on n2"),
        ("main qm I|controlled shutdown 8.1.9 (exit state = 100)", "the qmaster daemon on qm"),
    ],
)
def test_a_crash_is_a_violation(check, line, subject):
    (violation,) = check(messages(FINISHED, line)).results[0]["violations"]
    assert (violation["invariant"], violation["subject"]) == ("no-daemon-crash", subject)


def test_users_mistakes_and_an_ordered_restart_are_no_trouble(check):
    lines = [
        STARTED,
        'worker qm E|denied: job "9" does not exist',
        'worker qm E|job rejected: the requested project "x" does not exist',
        "worker qm E|unable to find job 5 from the scheduler order package",
        'listener qm E|commlib error: got read error (closing "login/qstat/12")',
        "worker qm W|job 2.1 failed on host n1 assumedly after job because: job 2.1 died through signal KILL (9)",
        "worker qm W|job 3.1 failed on host n1 general changing into working directory because: can't chdir to /x",
        "main qm I|controlled shutdown 8.1.9",
        STARTED,
    ]
    assert check(messages(*lines)).status == 0


def test_a_queue_in_error_belongs_to_the_failure_that_caused_it(check):
    failure = "worker qm W|job 4.1 failed on host n2 general in prolog because: exit_status of prolog = 1"
    ran = check(messages(failure, "worker qm E|queue all.q marked QERROR as result of job 4's failure at host n2"))
    assert len(incidents(ran)) == 1
    assert "error state" in ran.out


def record(number, **fields):
    at = (1770000000 + 15 * number) * 10**6
    times = {"submission_time": 1770000000 * 10**6, "start_time": at, "end_time": at + 10**6}
    usual = {"job_number": 7, **times, "hostname": "n1", "pe_taskid": "NONE", "failed": 25, "exit_status": 99}
    return usual | fields


def accounting(count, **fields):
    return [json.dumps(record(number, **fields)) for number in range(count)]


def reporting(count, **fields):
    records = (record(number, **fields) for number in range(count))
    return [json.dumps({"time": it["end_time"], "type": "acct"} | it) for it in records]


@pytest.mark.parametrize("write", [accounting, reporting])
def test_json_records(check, write):
    assert check(write(7)).accused == {"no-retry-loop"}
    assert check(write(5)).status == 0
    assert check(write(1) + write(7, pe_taskid="1.n1")).status == 0
    assert incidents(check(write(1, failed=8))) == [("job-failure", ["n1"])]


@pytest.mark.parametrize("write", [accounting, reporting])
@pytest.mark.parametrize("damage", [lambda line: line[:-30], lambda line: line.replace(": 25", ': "x"')])
def test_a_record_that_cannot_be_read_stops_a_pass(check, write, damage):
    first, second, third = write(3)
    ran = check([first, damage(second), third])
    assert (ran.status, [kind for kind, _ in incidents(ran)]) == (3, ["unread"])


def test_the_nightly_record_of_a_running_job_is_no_failure(check):
    assert check(reporting(1) + reporting(7, job_number=8, failed=0, exit_status=2**32 - 1)).status == 0


def qacct(count, stamp=None, failed="25  : rescheduling"):
    for number in range(count):
        times = [stamp.format(number * 5 + it) if stamp else "-/-" for it in (0, 1)]
        yield from ("=" * 62, "qname        all.q", "hostname     n1", "jobnumber    9", "taskid       undefined")
        yield "qsub_time    Tue Feb  3 10:00:00 2026"
        yield from (f"start_time   {times[0]}", f"end_time     {times[1]}", f"failed       {failed}", "exit_status  0")


@pytest.mark.parametrize(
    "stamp", ["Tue Feb  3 10:00:{:02} 2026", "02/03/2026 10:00:{:02}.120", "2026-02-03 10:00:{:02}.000120"]
)
def test_qacct_shows_a_loop(check, stamp):
    assert check(qacct(7, stamp)).accused == {"no-retry-loop"}
    assert check(qacct(7, stamp, failed="0")).status == 0


def test_qacct_of_launches_that_have_no_times(check):
    assert check(qacct(2)).status == 0
    assert incidents(check(qacct(8))) == [("loop", ["n1"])]


def test_a_cut_record_of_qacct_stops_a_pass(check):
    ran = check(list(qacct(2))[:-3])
    assert (ran.status, incidents(ran)[0][0]) == (3, "unread")


def test_a_line_that_is_there_twice_is_one_failure(check):
    lines = [f"02/03/2026 10:00:{n:02}|worker|head|W|rescheduling job 7.1" for n in range(0, 40, 10)]
    assert not check(sorted(lines * 2)).accused
    assert check([line.replace("10:00", f"10:0{n}") for n in (0, 1) for line in lines]).accused == {"no-retry-loop"}
