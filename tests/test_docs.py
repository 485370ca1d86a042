"""The manual's examples are real, and its tables name all that there is."""

import re
from pathlib import Path

import pytest

from gridquake.history.promises import LIMITS
from gridquake.invariants import INVARIANTS
from gridquake.scenario.catalogue import scenario_files
from gridquake.scenario.findings import load_known
from gridquake.scenario.site import load_site
from gridquake.schedulers.folder import load_folder

DOCS = Path(__file__).parent.parent / "docs"


def example(page, starting):
    blocks = re.findall(r"(?s)```\w+\n(.*?)```", (DOCS / page).read_text())
    return next(block for block in blocks if block.startswith(starting))


def test_the_scenario_passes(cli, tmp_path):
    (tmp_path / "drain.yaml").write_text(example("scenarios.md", "tests:"))
    assert cli("run", "drain.yaml").status == 0


def test_the_python_test_passes(pytester):
    pytester.makepyprojecttoml(example("scenarios.md", "[tool.pytest").replace("my-build", "reference"))
    pytester.makepyfile(example("scenarios.md", "import pytest"))
    pytester.runpytest("-m", "chaos").assert_outcomes(passed=1)


def test_the_files_load(tmp_path):
    (tmp_path / "scheduler.yaml").write_text(example("schedulers.md", "extends") + example("schedulers.md", "timers"))
    (tmp_path / "site.yaml").write_text(example("attach.md", "ssh"))
    (tmp_path / "known.yaml").write_text(example("verdicts.md", "accepted"))
    assert load_folder(str(tmp_path)).image.base == "debian:bookworm-slim"
    assert load_site(tmp_path / "site.yaml").account == "physics"
    assert load_known(tmp_path / "known.yaml")[0].invariant == "no-lost-job"


@pytest.mark.parametrize(
    ("page", "names"), [("verdicts.md", [*INVARIANTS, *LIMITS]), ("findings.md", [*scenario_files()])]
)
def test_every_name_is_documented(page, names):
    assert [name for name in names if f"`{name}`" not in (DOCS / page).read_text()] == []
