"""A report never takes the place of a file that gridquake did not write."""

from pathlib import Path

import pytest

THEIRS = {
    "index.html": "<!doctype html>\n<title>gridquake: how we use it</title>",
    "summary.md": "# gridquake: our notes\n",
    "junit.xml": '<?xml version="1.0" encoding="utf-8"?><testsuites name="pytest tests"/>',
}
# How they begin in release 0.1.0, which did not sign them.
UNSIGNED = {
    "index.html": """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'sha256-AAAA'; script-src 'none'">
<title>passed: 1 passed</title>
<style>body {}
</style>
<header class="passed">
  <span class="badge">✓ passed</span>
""",
    "summary.md": "# gridquake: 1 violated but accepted, 2 passed\n",
    "junit.xml": '<?xml version="1.0" encoding="utf-8"?>\n<testsuites name="gridquake" tests="1"/>\n',
}


@pytest.mark.parametrize("name", THEIRS)
def test_the_command_stops_before_it_runs_or_writes_anything(cli, name):
    cli("run", "healthy", "--out=docs/runs")
    (theirs := Path("docs", name)).write_text(THEIRS[name])
    for ran in (cli("run", "healthy", "--out=docs"), cli("report", "docs")):
        assert (ran.status, ran.out, f"{theirs} is not one of gridquake's reports" in ran.err) == (2, "", True)
    assert ({path.name for path in Path("docs").iterdir()}, theirs.read_text()) == ({"runs", name}, THEIRS[name])


def test_so_does_pytest(pytester):
    (theirs := pytester.mkdir("gridquake-out") / "index.html").write_text("ours")
    pytester.makepyfile("def test_it(cluster): cluster.submit('succeed')")
    ran = pytester.runpytest("--gridquake-scheduler=reference")
    assert (ran.ret, theirs.read_text()) == (pytest.ExitCode.USAGE_ERROR, "ours")


def test_the_reports_of_this_release_and_of_the_last_are_replaced(cli, tmp_path):
    for name, text in UNSIGNED.items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    assert [cli("run", "healthy", "--out=.").status for _ in range(2)] == [0, 0]
    assert all("healthy" in (tmp_path / name).read_text() for name in ("index.html", "junit.xml"))
