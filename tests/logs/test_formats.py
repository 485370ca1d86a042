"""One story, told in every format, gets one verdict."""

import html
import random
import textwrap

import made_up_logs
import pytest
from made_up_logs import FORMATS, attempts

LINE_LOGS = [made_up_logs.slurmctld, made_up_logs.sched_log, made_up_logs.messages]
# In these logs, the attempts fail through the fault of a host. That is an incident, even if it is no loop.
WITH_A_BAD_HOST = [made_up_logs.old_slurmctld, made_up_logs.slurmd]


@pytest.mark.parametrize("write", FORMATS)
@pytest.mark.parametrize(("failures", "pause_s", "status"), [(7, 5, 1), (5, 5, 0), (9, 400, 0)])
def test_a_loop_is_told_from_retries_that_are_capped_or_backed_off(check, write, failures, pause_s, status):
    ran = check(write(attempts(failures, pause_s)))
    assert ran.accused == ({"no-retry-loop"} if status else set())
    assert ran.status == (status or 3 * (write in WITH_A_BAD_HOST)), ran.err


@pytest.mark.parametrize("write", FORMATS)
def test_evidence_is_quoted_from_its_own_line(check, tmp_path, write):
    (violation,) = check(write(attempts(7, 5))).results[0]["violations"]
    lines = (tmp_path / "log").read_text().splitlines()
    for event in violation["evidence"]:
        assert event["file"] == "log"
        assert lines[event["line"] - 1].strip() in (event["quote"], "{", "<c>")
    assert "retry-loop" in violation["scenarios"]


@pytest.mark.parametrize("write", FORMATS)
def test_damage_never_crashes_a_reader_or_accuses_a_healthy_job(check, write):
    chance = random.Random(1)
    for _ in range(10):
        lines = list(write(attempts(3, 5)))
        for _ in range(4):
            line = lines[at := chance.randrange(len(lines))]
            cut = chance.randrange(len(line) + 1)
            lines[at] = line[:cut] + chance.choice(["", "\x00", "9" * 30, "é:|", line[cut + 1 :], f"99{line[cut:]}"])
        ran = check(lines)
        assert "Traceback" not in ran.err
        assert ran.status != 1, lines


PASTINGS = {
    "quoted": lambda lines: ["You wrote:", *(f"> > {line}" for line in lines)],
    "indented": lambda lines: [f"    {line}" for line in lines],
    "wrapped": lambda lines: [part for line in lines for part in textwrap.wrap(line, 72, break_on_hyphens=False)],
    "page": lambda lines: [f"<html><p>Look:</p><pre>{'<br/>'.join(map(html.escape, lines))}</pre>"],
    "run together": lambda lines: [f"My log says: {' '.join(lines)} Any ideas?"],
    "grep": lambda lines: [f"/var/log/it.log:{number}:{line}" for number, line in enumerate(lines)],
}


@pytest.mark.parametrize("write", LINE_LOGS)
@pytest.mark.parametrize("paste", PASTINGS)
def test_a_pasted_excerpt_reads_the_same(check, write, paste):
    lines = list(write(attempts(7, 5)))
    (plain,), (pasted,) = (check(form).results[0]["violations"] for form in (lines, PASTINGS[paste](lines)))
    assert pasted["message"] == plain["message"]


@pytest.mark.parametrize("noise", [0, 6000])
@pytest.mark.parametrize(
    "prefix",
    ["Feb  3 {time} head slurmctld[9]: ", "2026-02-03T{time}+0100 head slurmctld[9]: slurmctld: ",
     "<30>1 2026-02-03T{time}Z head slurmctld 9 - - "],
)  # fmt: skip
def test_slurm_in_a_syslog(check, prefix, noise):
    others = ["Feb  3 09:00:00 head sshd[1]: Accepted publickey for someone, JobId=7 WEXITSTATUS 0"] * noise
    lines = [prefix.format(time=line[12:20]) + line[26:] for line in made_up_logs.slurmctld(attempts(7, 5))]
    (result,) = check(others + lines).results
    assert result["verdict"] == "violated"
    assert result["reading"][0]["understood"] == len(lines)
