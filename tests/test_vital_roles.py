"""A fault on a host of the user's own role excuses other hosts' work only if `vital_roles` names that role."""

import pytest

from gridquake.history.errors import InputError
from gridquake.schedulers.folder import built_in_folders, load_folder

SUSPEND_WHILE_THE_DATABASE_IS_CUT_OFF = """
steps:
  - submit: {as: job, traits: local}
  - wait: {job: job, is: running}
  - fault: {name: black-hole, on: database}
  - suspend: job
  - pause: 20s
  - continue: {job: job, may_fail: true}
  - finish: job
  - wait: {job: job, is: succeeded}
"""


@pytest.mark.parametrize(("vital_roles", "accused"), [("[]", {"honest-ack"}), ("[database]", set())])
def test_only_a_vital_database_excuses_an_ignored_suspend(cli, tmp_path, vital_roles, accused):
    compose = (built_in_folders()["reference"] / "compose.yaml").read_text()
    compose = compose.replace("  roles:\n", "  roles:\n    database: db\n")
    compose = compose.replace(
        "services:\n", "services:\n  db: {<<: *host, command: [python3, -m, reference, submit]}\n"
    )
    (tmp_path / "compose.yaml").write_text(compose)
    (tmp_path / "scheduler.yaml").write_text(f"extends: reference\nvital_roles: {vital_roles}")
    (tmp_path / "cut-off.yaml").write_text(SUSPEND_WHILE_THE_DATABASE_IS_CUT_OFF)
    ran = cli("run", "cut-off.yaml", "--scheduler=.", "--defect=ack-without-suspend", "--json")
    assert (ran.status, ran.accused) == (len(accused), accused), ran.err


def test_a_vital_role_must_be_a_role_of_some_host(tmp_path):
    (tmp_path / "scheduler.yaml").write_text("extends: reference\nvital_roles:\n  - submit\n  - database\n")
    with pytest.raises(InputError, match=r"scheduler.yaml:4: .*role.*database"):
        load_folder(str(tmp_path))
