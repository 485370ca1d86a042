"""The page of `check --out`."""

import random
import subprocess
import sys
from pathlib import Path

import pytest
from browsing import CUT_OFF, HOSTILE, PHONE
from made_up_logs import attempts, slurmctld
from stories import Story

from gridquake.check.incidents import Incidents
from gridquake.history.events import Sign
from gridquake.logs.host_lists import expanded, folded
from gridquake.report.incident_page import incident_page
from gridquake.verdicts.result import Result

PAGE = Path("out/incidents.html")
LOG = [
    *slurmctld(attempts(7, 5)),
    "[2026-02-03T11:00:00.000] error: Nodes c[08-10] not responding",
    f"[2026-02-03T12:00:00.000] error: zorp {HOSTILE} {'x' * 150} password=hunter2",
]


@pytest.fixture
def checked(cli):
    Path("log").write_text("\n".join(LOG))
    return cli("check", "log", "--out=out")


def month():
    """5,000 hosts fail now and then. On the 21st day, the first thousand go down together. x1 fails once."""
    chance, incidents = random.Random(1), Incidents()
    signs = [(chance.random() * 30, f"n{chance.randrange(5000):04}", chance.randrange(12)) for _ in range(6000)]
    for line, (day, hosts, number) in enumerate(sorted([*signs, (20, "n[0000-0999]", 12), (3, "x1", 13)]), 1):
        kind = "node-down" if number == 12 else "communication"
        where = {"earliest": 1.8e9 + day * 86400, "file": "log", "line": line, "quote": f"error: {hosts} {'.' * 90}"}
        incidents.subscriptions()[Sign](Sign(f"Trouble {number}.", kind, hosts, **where))
    return Result(name="month", verdict="inconclusive", incidents=incidents.found([]))


def test_a_mark_leads_to_its_incidents_lines(checked, visit):
    assert (checked.status, f"report: {PAGE}" in checked.err) == (1, True)
    page = visit(PAGE.resolve())
    rows = page.locator(".hosts .row:not(.axis)")
    assert rows.locator(".name > :first-child").all_inner_texts() == ["no host named", "c08", "c09", "c10", "n1", "n2"]
    lefts = [rows.nth(row).locator("svg a").bounding_box()["x"] for row in (4, 1, 0)]
    assert lefts == sorted(set(lefts))
    mark = rows.nth(2).locator("svg a").bounding_box()
    page.mouse.click(mark["x"] + mark["width"] / 2, mark["y"] + mark["height"] / 2)
    assert "Nodes c[08-10] not responding" in page.inner_text(":target")


def test_the_keyboard_reaches_each_incident(checked, visit):
    page = visit(PAGE.resolve())
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    assert page.inner_text(":focus h2") == "2 node-down"


def test_text_stays_text_and_fits_a_phone(checked, visit):
    page = visit(PAGE.resolve(), **PHONE)
    # A short file may be a web page, so the reader has turned `&amp;` into `&`.
    assert (HOSTILE.removesuffix("amp;") in page.inner_text("main"), page.locator("img").count()) == (True, 0)
    assert "hunter2" not in PAGE.read_text()
    assert page.evaluate(CUT_OFF) == []


def test_a_month_of_a_large_cluster_stays_small_and_shows_the_outage(tmp_path, visit):
    (path := tmp_path / "month.html").write_text(incident_page([month()]))
    assert path.stat().st_size < 500_000
    page = visit(path)
    assert page.locator(".hosts .row").count() < 40
    assert page.locator(".hosts .row:has(.faint) a.c0:not(.pale)").count() in range(5, 9)
    assert "x1" in page.locator(".hosts .name > :first-child").all_inner_texts()
    assert "n[0000-0999]" in page.inner_text("#incident-1-1")


def test_many_worse_incidents_leave_room_for_the_hosts(tmp_path, visit):
    incidents = Incidents()
    for number in range(40):
        incidents.subscriptions()[Sign](Sign(f"Trouble {number}.", "cannot-start", earliest=1.8e9 + number))
    incidents.subscriptions()[Sign](Sign("A node is down.", "node-down", "n1", earliest=1.8e9))
    result = Result(name="many", verdict="inconclusive", incidents=incidents.found([]))
    (path := tmp_path / "many.html").write_text(incident_page([result]))
    page = visit(path)
    assert page.locator(".hosts .name > :first-child").all_inner_texts() == ["no host named", "n1"]
    assert (page.locator(".summary:visible").count(), page.locator(".incident").count()) == (12, 41)


def test_a_users_file_is_not_replaced(cli, checked):
    assert cli("check", "log", "--out=out").status == 1
    PAGE.write_text("Mine.")
    ran = cli("check", "log", "--out=out")
    assert (ran.status, ran.out, PAGE.read_text()) == (2, "", "Mine.")
    assert "cannot keep results here" in cli("check", "log", "--out=log").err


def test_the_page_is_not_read_as_a_log(cli, checked):
    assert [it["file"] for it in cli("check", ".", "--json").results[0]["reading"]] == ["log"]


def test_a_history_and_a_clean_log_get_a_page(cli, keep):
    keep(Story().running("job").succeed(1, "job"), "runs", page=False)
    Path("log").write_text("\n".join(slurmctld(attempts(1, 5))))
    assert cli("check", "log", "runs", "--out=out").status == 3
    said = "No incident", "this is a history", "no invariant was put to the test"
    assert [PAGE.read_text().count(it) for it in said] == [1, 1, 1]


def test_without_a_page_no_templates_are_loaded(checked):
    script = "from gridquake.cli.main import main; import sys; main(['check', 'log']); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout.split()
    assert not Path("gridquake-out").exists()
    assert {"gridquake.check.incidents", "jinja2", "gridquake.report.html"} & {*modules} == {
        "gridquake.check.incidents"
    }


def test_a_list_of_hosts_is_folded_as_slurm_writes_it():
    hosts = ["r2n07", "r2n08", "r2n10", "head", "gpu9.lab", "gpu10.lab"]
    assert folded(hosts) == "gpu9.lab,gpu10.lab,r2n[07-08,10],head"
    assert sorted(expanded(folded(hosts))) == sorted(hosts)
