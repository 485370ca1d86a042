import pytest

from gridquake.planning.setup import choose
from gridquake.schedulers.reference import DEFECTS
from gridquake.suites.selection import select

pytestmark = pytest.mark.needs_quiet

# `make test` runs the defects of the founding reports, one that needs a real clock and one that has a real cost.
ALWAYS = {*list(DEFECTS)[:6], "wall-clock-timeouts", "descriptor-leak"}


def marks(name):
    return [pytest.mark.alone] * DEFECTS[name].has_real_cost + [pytest.mark.long] * (name not in ALWAYS)


@pytest.mark.parametrize("name", [pytest.param(name, marks=marks(name)) for name in DEFECTS])
def test_the_defect_is_caught_in_containers(cli, engine, name):
    defect = DEFECTS[name]
    for work in select(defect.scenario, choose("reference", "docker")):
        ran = cli("run", work.source, "--defect", name, "--runtime=docker", "--json")
        if ran.accused & set(defect.invariants):
            break
    accused = ran.accused - set(defect.may_also)
    assert ran.status == 1, ran.err
    assert accused <= set(defect.invariants) if defect.any_suffices else accused == set(defect.invariants)
    assert cli("check", ran.results[0]["dir"], "--json").accused == ran.accused
