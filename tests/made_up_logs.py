"""Made-up logs, in each format, of one job that fails so many times and then succeeds."""

import json
from datetime import datetime, timedelta

START = datetime(2026, 2, 3, 10, 0, 0)
RUN_S = 2


def attempts(failures, pause_s, start=START):
    """Each as its start, its end, and whether it failed."""
    for number in range(failures + 1):
        began = start + timedelta(seconds=number * (RUN_S + pause_s))
        yield began, began + timedelta(seconds=RUN_S), number < failures


def slurmctld(story, job=7):
    for began, ended, failed in story:
        yield f"[{began:%Y-%m-%dT%H:%M:%S}.120] sched: Allocate JobId={job} NodeList=n[1-2] #CPUs=2 Partition=p"
        yield f"[{ended:%Y-%m-%dT%H:%M:%S}.300] _job_complete: JobId={job} WEXITSTATUS {99 * failed}"
        yield from [f"[{ended:%Y-%m-%dT%H:%M:%S}.310] Requeuing JobId={job}"] * 2 * failed


def old_slurmctld(story):
    for began, ended, failed in story:
        yield f"[{began:%Y-%m-%dT%H:%M:%S}+01:00] backfill: Started JobID=7_3(9) in p on n1"
        what = (
            "requeue job 7_3 due to failure of node n1"
            if failed
            else "job_complete: JobID=7_3(9) State=0x1 NodeCnt=1 WEXITSTATUS 0"
        )
        yield f"[{ended:%Y-%m-%dT%H:%M:%S}+01:00] {what}"


def slurmd(story):
    for began, ended, failed in story:
        yield f"[{began:%Y-%m-%dT%H:%M:%S}.000] Launching batch job 7 for UID 1000"
        what = "error: [job 7] prolog failed status=1:0" if failed else "[7.batch] done with job"
        yield f"[{ended:%Y-%m-%dT%H:%M:%S}.000] {what}"


def jobcomp(story):
    for began, ended, failed in story:
        state = "REQUEUED" if failed else "COMPLETED"
        yield (
            f"JobId=7 UserId=u(1) GroupId=u(1) Name=my JobState=odd name JobState={state}"
            f" Partition=p StartTime={began.isoformat()} EndTime={ended.isoformat()} NodeList=n1 ExitCode=0:0"
        )


def _sacct_rows(story):
    yield ["JobID", "JobName", "State", "ExitCode", "Start", "End", "NodeList"]
    for began, ended, failed in story:
        for job in ("7", "7.batch"):
            yield [
                job,
                "a b",
                "REQUEUED" if failed else "COMPLETED",
                f"{int(failed)}:0",
                began.isoformat(),
                ended.isoformat(),
                "n1",
            ]
    yield ["8", "", "PENDING", "0:0", "Unknown", "Unknown", "None assigned"]


def sacct_parsable(story):
    return map("|".join, _sacct_rows(story))


def sacct_table(story):
    head, *rows = _sacct_rows(story)
    return (" ".join(f"{cell:>19}" for cell in row) for row in [head, ["-" * 19] * len(head), *rows])


def _job_events(story):
    for began, ended, failed in story:
        yield 1, began, "Job executing on host: <192.0.2.1:9618>", {"ExecuteHost": "<192.0.2.1:9618>"}
        if failed:
            yield 21, ended, "Error from starter on slot1@n1:", {"CriticalError": 1}
            yield 7, ended, "Shadow exception!", {"Message": "Error from slot1@n1: {oops"}
        else:
            yield from [
                (5, ended, "Job terminated.\n\t(1) Normal termination (return value 0)", {"ReturnValue": 0})
            ] * 2


def events_text(story, stamp="%Y-%m-%d %H:%M:%S"):
    for kind, at, text, _ in _job_events(story):
        yield from f"{kind:03} (007.000.000) {at:{stamp}} {text}\n...".splitlines()


def events_without_year_or_execute(story):
    return (line for line in events_text(story, "%m/%d %H:%M:%S") if not line.startswith("001"))


def _attributes(story):
    for kind, at, _, more in _job_events(story):
        yield more | {"Proc": 0, "EventTime": at.isoformat(), "Cluster": 7, "EventTypeNumber": kind}


def events_json(story):
    return "\n".join(json.dumps(event | {"ToE": {"How": "x"}}, indent=2) for event in _attributes(story)).splitlines()


def events_xml(story):
    for event in _attributes(story):
        yield "<c>"
        for name, value in event.items():
            yield f'    <a n="{name}"><s>{str(value).replace("<", "&lt;")}</s></a>'
        yield "</c>"


def sched_log(story, stamp="%m/%d/%y %H:%M:%S"):
    for began, ended, failed in story:
        yield f"{began:{stamp}} (pid:5) Started shadow for job 7.0 on slot1@n1 <192.0.2.1:9618> for u, (shadow pid = 9)"
        yield f"{ended:{stamp}} (pid:5) Shadow pid 9 for job 7.0 exited with status {107 if failed else 100}"


def sched_log_in_unix_time(story):
    return sched_log(story, "%s")


def messages(story, head="%m/%d/%Y %H:%M:%S|worker|qm"):
    for _, ended, failed in story:
        if failed:
            yield f"{ended:{head}}|W|job 7.1 failed on host n1 rescheduling because: exit_status of job start = 99"
        yield f"{ended:{head}}|W|" + ("rescheduling job 7.1" if failed else "job 7.1 finished on host n1")


def messages_9(story):
    return messages(story, "%Y-%m-%d %H:%M:%S.%f|  worker|03|qm")


def accounting(story, unit=1):
    for began, ended, failed in story:
        times = ":".join(str(int(at.timestamp()) * unit) for at in (START, began, ended))
        yield f"all.q:n1:u:u:name:7:sge:0:{times}:{25 * failed}:{99 * failed}" + ":0" * 28 + ":NONE:0:0:0"


def accounting_in_milliseconds(story):
    return accounting(story, 1000)


def accounting_json(story):
    for began, ended, failed in story:
        times = {"start_time": int(began.timestamp() * 1e6), "end_time": int(ended.timestamp() * 1e6)}
        yield json.dumps(
            {"job_number": 7, **times, "hostname": "n1", "failed": 25 * failed, "exit_status": 99 * failed}
        )


def reporting(story):
    story = list(story)
    for (began, ended, failed), record in zip(story, accounting(story), strict=True):
        yield f"{began:%s}:job_log:{began:%s}:sent:7:0:NONE:t:master:qm:0:1024:0:name:u:u::d:sge:sent to execd"
        yield f"{ended:%s}:acct:{record}"
        yield from (
            [f"{ended:%s}:job_log:{ended:%s}:restart:7:0:NONE:t:master:qm:0:1024:0:name:u:u::d:sge:again"] * 2 * failed
        )


FORMATS = [
    slurmctld,
    old_slurmctld,
    slurmd,
    jobcomp,
    sacct_parsable,
    sacct_table,
    events_text,
    events_without_year_or_execute,
    events_json,
    events_xml,
    sched_log,
    sched_log_in_unix_time,
    messages,
    messages_9,
    accounting,
    accounting_in_milliseconds,
    accounting_json,
    reporting,
]
