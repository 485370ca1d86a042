import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gridquake.explore.generator import Generator
from gridquake.explore.menu import menu_for
from gridquake.planning.plan import check_scenario
from gridquake.planning.setup import choose
from gridquake.scenario.model import load_scenarios


@pytest.mark.parametrize(
    ("defect", "invariant"), [("cancel-dropped", "honest-ack"), ("keep-idle-claim", "no-stale-claim")]
)
def test_a_finding_is_a_small_file_that_fails_with_the_defect_and_passes_without(cli, defect, invariant):
    ran = cli("explore", "--defect", defect, "--runs=600", "--findings=1", "--json")
    (result,) = ran.results
    assert (ran.status, ran.accused, result["reproduced"]) == (1, {invariant}, [6, 6])
    assert len(load_scenarios(Path(result["scenario_file"]))[0].steps) <= 4
    assert cli("run", result["scenario_file"], "--defect", defect, "--json").accused == {invariant}
    assert cli("run", result["scenario_file"]).status == 0


def test_the_clean_build_is_accused_of_nothing_on_any_number_of_cores(cli):
    one, two = (json.loads(cli("explore", "--runs=80", "--seed=5", f"--jobs={jobs}", "--json").out) for jobs in (1, 2))
    assert one["results"][0].pop("ended_at") < two["results"][0].pop("ended_at")
    assert one == two
    assert (one["results"][0]["verdict"], one["next_seed"], one["verdicts"]["passed"] > 75) == ("passed", 85, True)


@pytest.mark.parametrize("scheduler", ["reference", "htcondor", "slurm", "gridengine"])
def test_what_is_generated_is_supported_and_survives_being_written(scheduler, tmp_path):
    menu = menu_for(setup := choose(scheduler, None))

    @settings(derandomize=True, max_examples=25, deadline=None, database=None)
    @given(st.randoms(use_true_random=True))
    def holds(random):
        draft = Generator(menu, random).draft()
        (tmp_path / "s.yaml").write_text(draft.text("It: holds", []))
        (written,) = load_scenarios(tmp_path / "s.yaml")
        assert (written.steps, check_scenario(setup, written).lacking) == (draft.scenario().steps, [])

    holds()


def test_a_time_with_no_unit_is_bad_usage(cli):
    ran = cli("explore", "--time=60")
    assert (ran.status, "has no unit" in ran.err) == (2, True)


def test_what_once_got_the_clean_build_accused_passes(cli):
    ran = cli("run", Path(__file__).with_name("explored"), "--repeat=6")
    assert ran.status == 0, ran.out


def test_what_was_found_in_real_schedulers_passes_on_the_clean_build(cli):
    ran = cli("run", Path(__file__).parents[1] / "docs/found", "--json")
    others = {it["name"]: it["verdict"] for it in ran.results if it["verdict"] != "passed"}
    # The reference moves no files.
    assert others == {"htcondor-output-after-reconnect": "unsupported"}


def test_an_accepted_finding_is_counted_and_not_pursued(cli, tmp_path):
    (tmp_path / "known.yaml").write_text("accepted: [{scenario: explore, invariant: honest-ack, reason: known}]")
    ran = cli("explore", "--defect=cancel-dropped", "--runs=60", "--known=known.yaml", "--json")
    assert (json.loads(ran.out)["broken"]["honest-ack"] > 0, "honest-ack" in ran.accused) == (True, False)
