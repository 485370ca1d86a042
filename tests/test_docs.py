"""The manual's examples are real, and its tables name all that there is."""

import os
import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path
from typing import get_args

import pytest

from gridquake import Cluster, Host, Job, Witness
from gridquake.check.format_file import DeclaredSign, FormatFile
from gridquake.cli.grammar import parser_of_commands
from gridquake.history.events import Aspect
from gridquake.history.primitives import NATURES
from gridquake.history.promises import LIMITS
from gridquake.history.troubles import Trouble
from gridquake.invariants import INVARIANTS
from gridquake.invariants.excuses.ledger import LEDGER
from gridquake.logs.declared import Happening
from gridquake.logs.formats import FORMATS
from gridquake.scenario.catalogue import scenario_files
from gridquake.scenario.faults import built_in_faults
from gridquake.scenario.findings import load_known
from gridquake.scenario.site import load_site
from gridquake.schedulers.folder import load_folder
from gridquake.suites.sweeps import SWEEPS

DOCS = Path(__file__).parent.parent / "docs"
PAGES = [DOCS.parent / "README.md", *sorted(DOCS.glob("*.md"))]


def example(page, starting):
    blocks = re.findall(r"(?s)```\w+\n(.*?)```", (DOCS / page).read_text())
    return next(block for block in blocks if block.startswith(starting))


@pytest.mark.parametrize("starting", ["tests:", "steps:"])
def test_the_scenario_passes(cli, tmp_path, starting):
    (tmp_path / "s.yaml").write_text(example("scenarios.md", starting))
    assert cli("run", "s.yaml").status == 0


def test_every_command_is_understood():
    pages = [*PAGES, *DOCS.parent.glob("ci/examples/*")]
    lines = re.findall(r"(?m)^ {4,}(?:- (?:run: )?)?gridquake (.*)", "".join(page.read_text() for page in pages))
    assert len(lines) > 30
    for line in lines:
        words = shlex.split(re.sub(r"\$\{\{.*?\}\}| > .*", "", line), comments=True)
        assert parser_of_commands().parse_args(words).command == words[0]


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if "```sh" in page.read_text() and page.name != "tutorial.md"],
    ids=lambda page: page.name,
)
def test_the_shell_examples_run(page, tmp_path):
    """With the reference in place of Slurm. Only a line that switches on a defect may fail, and it must."""
    (tmp_path / "drain.yaml").write_text(example("scenarios.md", "tests:"))
    (tmp_path / "pyproject.toml").write_text(example("projects.md", "[tool").replace("slurm", "reference"))
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    for line in "".join(re.findall(r"(?s)```sh\n(.*?)```", page.read_text())).splitlines():
        argv = ["bash", "-c", line.replace("slurm", "reference")]
        done = subprocess.run(argv, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=300)
        assert done.returncode == ("--defect" in line), (line, done.stdout, done.stderr)


def test_the_tutorial_shows_what_its_commands_print(cli, tmp_path):
    (tmp_path / "scenarios").mkdir()
    (tmp_path / "scenarios/cancel.yaml").write_text(example("tutorial.md", "description:"))
    page = (DOCS / "tutorial.md").read_text()
    commands = re.findall(r"(?s)```sh\ngridquake ([^\n]*)\n```(?:\n\n```text\n(.*?)```)?", page)
    assert len(commands) == page.count("```sh")
    for command, shown in commands:
        done = cli(*shlex.split(command))
        assert done.status == ("--defect" in command), command
        if shown:
            # The name of a run's folder has the time in it.
            assert re.sub(r"files: .*", "", done.out) == re.sub(r"files: .*", "", shown)
    (tmp_path / "my-build/scheduler.yaml").write_text(example("tutorial.md", "extends"))
    assert load_folder("my-build").file.config["SlurmdTimeout"] == "20"


def test_the_first_log_gives_the_output_that_is_shown(cli, tmp_path):
    (tmp_path / "slurmctld.log").write_text(example("logs.md", "[2027"))
    assert cli("check", "slurmctld.log").out.startswith(example("logs.md", "inconclusive"))


def test_the_vendors_format_reads_its_log(cli, tmp_path):
    (tmp_path / "acme.log").write_text(example("logs.md", "2027"))
    (tmp_path / "acme.yaml").write_text(example("logs.md", "name: acme"))
    (result,) = cli("check", "acme.log", "--format", "acme.yaml", "--json").results
    assert [(it["kind"], it["hosts"]) for it in result["incidents"]] == [("node-down", ["n1", "n2"])]
    assert {it["invariant"] for it in result["invariants"] if it["status"] == "held"} == {
        "no-retry-loop",
        "no-daemon-crash",
    }


def test_every_link_leads_somewhere():
    for page in PAGES:
        for file, _, anchor in (link.partition("#") for link in re.findall(r"\]\((?!http)([^)]+)\)", page.read_text())):
            target = page.parent / (file or page.name)
            assert target.exists(), (page.name, file)
            if anchor:
                headings = re.findall(r"(?m)^#+ (.*)", target.read_text().lower())
                assert anchor in [re.sub(r"[^\w -]", "", it).replace(" ", "-") for it in headings], (page.name, anchor)


def test_the_table_of_defects_is_up_to_date():
    assert runpy.run_path(DOCS.parent / "ci/defects_table.py")["page"]() == (DOCS / "defects.md").read_text()


def test_the_faults_are_made_on_a_real_scheduler(engine, pytester):
    pytester.makefile(
        ".yaml", lossy=example("faults.md", "description: Loses"), user=example("faults.md", "description: The")
    )
    more = "\n    with cluster.fault('lossy.yaml', 'agent-2'), cluster.fault('user.yaml', 'agent-2'): pass"
    pytester.makepyfile(
        example("faults.md", "import pytest").replace('    job.wait("succeeded")', f'    job.wait("succeeded"){more}')
    )
    pytester.runpytest("--gridquake-scheduler=gridengine").assert_outcomes(passed=1)


def test_the_python_test_passes(pytester):
    pytester.makepyprojecttoml('[tool.gridquake]\nscheduler = "reference"')
    pytester.makepyfile(example("python.md", "import pytest"))
    pytester.runpytest("-m", "chaos").assert_outcomes(passed=1)


def test_the_files_load(tmp_path):
    (tmp_path / "scheduler.yaml").write_text(example("schedulers.md", "extends") + example("schedulers.md", "timers"))
    (tmp_path / "site.yaml").write_text(example("attach.md", "ssh"))
    (tmp_path / "known.yaml").write_text(example("verdicts.md", "accepted"))
    assert load_folder(str(tmp_path)).image.base == "debian:bookworm-slim"
    assert load_site(tmp_path / "site.yaml").account == "physics"
    assert load_known(tmp_path / "known.yaml")[0].invariant == "no-lost-job"


@pytest.mark.parametrize(
    ("page", "names"),
    [
        ("verdicts.md", [*INVARIANTS, *LIMITS]),
        ("invariants.md", [*get_args(Aspect)]),
        ("findings.md", [*scenario_files(), *SWEEPS]),
        ("faults.md", [*built_in_faults(), *NATURES]),
        ("logs.md", [*FORMATS, *get_args(Trouble), *get_args(Happening)]),
        ("logs.md", [*FormatFile.__annotations__, *DeclaredSign.__annotations__]),
    ],
)
def test_every_name_is_documented(page, names):
    assert [name for name in names if f"`{name}`" not in (DOCS / page).read_text()] == []


def test_the_readme_counts_only_the_open_bugs_among_the_findings():
    counts = re.findall(r"(\w+) \[findings\]\(docs/findings.md\)[^.]* open\s+bugs", PAGES[0].read_text())
    tables = re.findall(r"(?m)^\| Open bug \|.*\n.*\n((?:\|.*\n)+)", (DOCS / "findings.md").read_text())
    assert (counts, "".join(tables).count("\n")) == (["twelve"], 12)


def test_slurms_late_save_is_called_documented():
    labels = [it.reason for it in load_folder("slurm").file.stock_findings if "durable" in it.reason]
    rows = re.findall(r"(?m)^\| `kill-master-after-submit`.*durable.*", (DOCS / "findings.md").read_text())
    assert {"every five seconds" in text for text in (labels[0], *rows)} == {True}


def test_the_tables_of_excuses_have_one_row_for_each_excuse():
    tables = re.findall(r"(?m)^\| Excuse \|.*\n((?:\|.*\n)+)", (DOCS / "verdicts.md").read_text())
    documented = re.findall(r"(?m)^\| `([\w-]+)` \| \S.* \| \S.* \|$", "".join(tables))
    assert sorted(documented) == sorted(source.__name__.replace("_", "-") for source in LEDGER)


@pytest.mark.needs_quiet
def test_the_locustfile_passes(tmp_path):
    (tmp_path / "locustfile.py").write_text(example("load.md", "from locust"))
    argv = [
        sys.executable,
        "-m",
        "locust",
        "--headless",
        "--only-summary",
        "-u=2",
        "-r=2",
        "-t=2s",
        "--gridquake=--rate 4",
    ]
    done = subprocess.run(argv, cwd=tmp_path, capture_output=True, text=True, timeout=120)
    assert (done.returncode, "1 passed" in done.stdout) == (0, True), done.stderr


def test_every_method_of_the_python_interface_is_documented():
    names = {name for kind in (Cluster, Host, Job, Witness) for name in vars(kind) if not name.startswith("_")}
    assert [name for name in names if not re.search(rf"[`.]{name}[`(]", (DOCS / "python.md").read_text())] == []
