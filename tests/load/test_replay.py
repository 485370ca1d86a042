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


def test_a_trace_that_does_not_fit_the_time_is_refused_with_options_that_fit(cli):
    command = write_trace((at, 0) for at in (0, 1, 500, 900))
    ran = cli(*command, "--time=1s", "--speed=10")
    assert (ran.status, Path("gridquake-out").exists()) == (2, False)
    assert "only 2 of the trace's 4 jobs fit" in ran.err
    assert "give --time=91s or --speed=948" in ran.err
    # With the advice, the trace is accepted, and only the runtime is refused.
    for fitting in (["--time=91s", "--speed=10"], ["--time=1s", "--speed=948"]):
        assert "measured in real time" in cli(*command, *fitting, "--runtime=sim").err
