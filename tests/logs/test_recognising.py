"""Which reader gets a file that has no line of any signature, and what is said of a file that no reader gets."""

import pytest
from made_up_logs import attempts, slurmctld


@pytest.mark.parametrize(
    ("line", "scheduler", "kind"),
    [
        ("[2026-02-03T10:00:00.100] error: Nodes n[4-5] not responding", "slurm", "node-down"),
        ("> [2026-02-03T10:00:00] error: the flux capacitor is empty", "slurm", "unknown-error"),
        ("Feb  3 10:00:00 n1 slurmd[9]: error: the flux capacitor is empty", "slurm", "unknown-error"),
        ("Feb  3 10:00:00 n1 kernel: slurmd[9]: segfault at 0 ip 00007f sp 00007f error 4", "slurm", "crash"),
    ],
)
def test_one_error_line_is_read(check, line, scheduler, kind):
    (result,) = check([line]).results
    assert (result["scheduler"], [it["kind"] for it in result["incidents"]]) == (scheduler, [kind])


def test_the_files_name_chooses_between_daemons(cli, tmp_path):
    (tmp_path / "slurmd.log").write_text("[2026-02-03T10:00:00] error: the flux capacitor is empty\n")
    assert cli("check", "slurmd.log", "--json").results[0]["reading"][0]["format"] == "slurmd log"


@pytest.mark.parametrize(
    ("line", "hint"),
    [
        ("2026-02-03 10:00:00 ERROR: fatal: some other program", "slurmctld"),
        ("Feb  3 10:00:00 n1 kernel: firefox[9]: segfault at 0 ip 00007f sp 00007f error 4", "--format"),
        ("févr. 03 10:00:00 head slurmctld[5]: Running as primary controller", "journalctl -o short-iso"),
        (" 2월 03 10:00:00 head slurmctld[5]: Running as primary controller", "journalctl -o short-iso"),
    ],
)
def test_a_refusal_says_what_to_do(check, line, hint):
    ran = check([line])
    assert (ran.status, hint in ran.err) == (2, True), ran.err


def test_the_format_can_be_given(check):
    line = "[2026-02-03T10:00:00] error: the flux capacitor is empty"
    assert check([line], "--format=slurmd").results[0]["reading"][0]["format"] == "slurmd log"
    assert check(slurmctld(attempts(7, 5)), "--format=sacct").status in (2, 3)
    assert "slurmctld" in check([line], "--format=slurmcltd").err
