"""Histories of runs on Debian's HTCondor, Slurm and Grid Engine keep their verdicts. Most have format 1."""

from pathlib import Path

import pytest

FOLDER = Path(__file__).with_name("real_histories")
# For each history: the kinds of its violations, and the excuses that it needs.
EXPECTED = {
    "gridengine-spins-on-a-busy-machine": ({"silence"}, set()),
    "htcondor-killed-master": (set(), {"cancel", "ordered-kill"}),
    "htcondor-result-thrown-away": ({"result-thrown-away"}, {"outage"}),
    "htcondor-shutdown-by-address": ({"new-job-on-drained-host"}, set()),
    "htcondor-success-shown-as-held": ({"mismatch"}, {"outage"}),
    "slurm-late-save": ({"unlisted"}, {"ordered-kill", "outage"}),
    "slurm-lost-reply": ({"forbidden-rerun", "kill"}, set()),
    "slurm-spanning-job": (set(), {"fault-on-the-host", "ordered-kill"}),
}


@pytest.mark.parametrize("path", sorted(FOLDER.iterdir()), ids=lambda path: path.name)
def test_the_verdict_stays(cli, path):
    kinds, excuses = EXPECTED[path.name.removesuffix(".jsonl.xz")]
    (result,) = cli("check", path, "--json").results
    assert result["verdict"] == ("violated" if kinds else "passed")
    assert ({it["kind"] for it in result["violations"]}, {it["excuse"] for it in result["excused"]}) == (kinds, excuses)
