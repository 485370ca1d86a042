import pytest

from gridquake.schedulers.reference import DEFECTS

pytestmark = pytest.mark.needs_quiet


@pytest.mark.parametrize("name", DEFECTS)
def test_the_defect_is_caught_in_containers(cli, engine, name):
    defect = DEFECTS[name]
    ran = cli("run", defect.scenario, "--defect", name, "--runtime=docker", "--json")
    assert ran.status == 1, ran.err
    assert ran.accused <= set(defect.invariants) if defect.any_suffices else ran.accused == set(defect.invariants)
    assert cli("check", "gridquake-out", "--json").accused == ran.accused
