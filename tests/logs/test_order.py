"""The order in which a log's parts were joined does not matter."""

import json
import random
from datetime import timedelta
from itertools import chain, pairwise

import pytest
from made_up_logs import (
    START,
    accounting,
    accounting_json,
    attempts,
    events_json,
    events_text,
    events_xml,
    messages,
    reporting,
    sched_log,
    slurmctld,
    slurmd,
)

WRITERS = [slurmctld, slurmd, sched_log, events_text, events_json, events_xml, messages, reporting]


def summary(ran):
    (result,) = ran.results
    facts = "kind", "what", "since", "until", "hosts", "job_count", "line_count"
    incidents = [[incident.get(fact) for fact in facts] for incident in result.get("incidents", [])]
    return result["verdict"], [violation["message"] for violation in result["violations"]], incidents


def joined(parts):
    return list(chain.from_iterable(parts))


@pytest.mark.parametrize("write", [*WRITERS, accounting, accounting_json])
@pytest.mark.parametrize(("failures", "pause_s"), [(4, 5), (7, 5), (9, 20)])
def test_any_joining_gives_what_the_clean_log_gives(check, write, failures, pause_s):
    chance = random.Random(f"{write.__name__} {failures}")
    each = [list(write([attempt])) for attempt in attempts(failures, pause_s)]
    clean = summary(check(joined(each)))
    cuts = [0, *sorted(chance.sample(range(1, len(each)), 2)), len(each)]
    parts = [joined(each[start:stop]) for start, stop in pairwise(cuts)]
    forms = {
        "newest first": joined(parts[::-1]),
        "a part again": joined([*parts, chance.choice(parts[:2])]),
        "an overlap": joined(each[: cuts[2]] + each[cuts[1] - 1 :]),
        "an overlap, newest first": joined(each[cuts[1] :] + each[: cuts[2]]),
        "reversed": joined(each)[::-1],
    }
    if write in (events_json, events_xml):
        # No tool turns these round line by line.
        assert check(forms.pop("reversed")).status == 3
    assert {name: summary(check(lines)) for name, lines in forms.items()} == dict.fromkeys(forms, clean)


def submits(jobs, step_s=1):
    for job in jobs:
        head = f"[{START + timedelta(seconds=job * step_s):%Y-%m-%dT%H:%M:%S}.000]"
        yield f"{head} _slurm_rpc_submit_batch_job: JobId={job} InitPrio=1 usec=1"
        yield f"{head} sched: Allocate JobId={job} NodeList=n1 #CPUs=1 Partition=p"
        yield f"{head} _job_complete: JobId={job} WEXITSTATUS 0"


@pytest.mark.parametrize("overlap", [3, 500])
def test_an_overlap_in_a_long_log_gives_no_id_twice(check, overlap):
    assert check([*submits(range(1, 2000)), *submits(range(2000 - overlap, 2500))]).status == 0


def test_rotated_files_that_share_their_last_second(cli, tmp_path):
    (tmp_path / "slurmctld.log.1").write_text("\n".join(submits(range(1, 9))))
    (tmp_path / "slurmctld.log").write_text("\n".join(submits(range(8, 20))))
    assert cli("check", ".").status == 0


def test_part_10_before_part_2(check):
    each = [list(slurmctld([attempt])) for attempt in attempts(179, 5)]
    parts = {str(11 - number): joined(each[15 * number : 15 * number + 15]) for number in range(12)}
    assert summary(check(joined(parts[name] for name in sorted(parts)))) == summary(check(joined(each)))


@pytest.mark.parametrize("end", ["10:00:40", "12:00:00"])
def test_logs_of_different_hosts_stay_apart(check, end):
    def of_host(number):
        yield f"[2026-02-03T10:00:00.{number}00] slurmd version 24.11.5 started"
        yield f"[2026-02-03T10:00:09.{number}00] Launching batch job {number} for UID 1"
        yield f"[2026-02-03T10:00:20.{number}00] [{number}.batch] done with step (rc[0x0]:Success)"
        yield f"[2026-02-03T{end}.{9 - number}00] Slurmd shutdown completing"

    assert check([*of_host(1), *of_host(2), *of_host(3)]).status == 0


def test_lines_in_no_order_never_pass(check):
    lines = list(submits(range(1, 60), 300))
    random.Random(1).shuffle(lines)
    assert check(lines).status != 0


def test_the_keys_of_a_json_record_in_any_order(check):
    lines = [json.dumps(json.loads(line), sort_keys=True) for line in accounting_json(attempts(7, 5))]
    assert check(lines).accused == {"no-retry-loop"}
