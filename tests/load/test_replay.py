"""A replay says what it replayed, and passes only if the jobs ran."""

from pathlib import Path

import pytest


def write_trace(jobs):
    """Each is its submit's time and its run time."""
    Path("t.swf").write_text("".join(f"{n} {at} 0 {ran} {'1 ' * 8}{'-1 ' * 6}\n" for n, (at, ran) in enumerate(jobs)))
    return "load", "--replay=t.swf", "--hosts=1", "--users=2"


def test_a_replay_whose_jobs_mostly_never_start_is_inconclusive_and_gives_its_speed(cli):
    ran = cli(*write_trace((number, 9000) for number in range(20)), "--time=1s", "--json")
    (result,) = ran.results
    assert (result["verdict"], result["load"]["replay"]["speed"]) == ("inconclusive", pytest.approx(20))
    assert "only 2 of the 20 jobs to replay were started" in result["reason"]
    assert "replayed at 20 times its own speed" in cli("check", result["dir"]).out


def test_a_trace_that_is_cut_says_so_at_the_start_and_in_the_result(cli):
    ran = cli(*write_trace((at, 0) for at in (0, 1, 500, 900)), "--time=1s", "--speed=10")
    said = "only the first 2 of the trace's 4 jobs are replayed: at 10 times its own speed"
    assert (said in ran.err, said in ran.out) == (True, True), ran
