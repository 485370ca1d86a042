"""Builds `index.html`. For each build, the page shows each promise in each scenario, and the limits that applied."""

from pathlib import Path
from typing import NamedTuple

from markupsafe import Markup

from gridquake.invariants import INVARIANTS
from gridquake.report.builds import Build
from gridquake.report.html import SIGNS, link_to, render, show_date
from gridquake.report.standing import badness, in_brief, is_amiss, is_settled, standing, worst
from gridquake.report.terminal import tally
from gridquake.runner.run_folder import PAGE_FILE
from gridquake.verdicts.result import Result

# If the runs of one scenario disagree, the page shows the first of these answers that any run has.
_ANSWERS = ("violated", "doubtful", "accepted", "held", "untested")
_CELLS = {answer: Markup('<td class="{0}" title="{0}">{1}').format(answer, SIGNS[answer]) for answer in _ANSWERS}


class Row(NamedTuple):
    label: str
    standing: str
    # The count of each verdict, if the scenario has several runs.
    tally: str
    why: str
    # The link to the page of the scenario's worst run.
    link: str
    answers: dict[str, str]
    cells: Markup
    # The first case that was not judged in the scenario's runs, and a link to that run's list of such cases.
    not_judged: str
    not_judged_link: str


class Kept(NamedTuple):
    """One promise, with the number of scenarios in which the promise held or was broken."""

    invariant: str
    promise: str
    answer: str
    held: int
    broken: int


class Section(NamedTuple):
    build: Build
    rows: list[Row]
    amiss: list[Row]
    promises: list[Kept]


def index_page(builds: list[Build], out: Path) -> str:
    results = [result for build in builds for result in build.results]
    times = sorted(result.ended_at for result in results if result.ended_at)
    return render(
        "index.html",
        ("base.css", "index.css"),
        sections=[_section(build, out) for build in builds],
        standing=standing(worst(results)) if results else "unsupported",
        heading=tally(results) or "nothing was run",
        subtitle=" to ".join(dict.fromkeys(map(show_date, times[:1] + times[-1:]))),
    )


def _section(build: Build, out: Path) -> Section:
    recorded = dict.fromkeys(finding.invariant for result in build.results for finding in result.invariants)
    names, scenarios = [*(recorded or INVARIANTS)], build.scenarios
    by_badness = sorted(scenarios, key=lambda label: (-badness(worst(scenarios[label])), label))
    rows = [_row(label, scenarios[label], names, out) for label in by_badness]
    amiss = [row for row in rows if any(map(is_amiss, scenarios[row.label]))]
    return Section(build, rows, amiss, [_kept(name, [row.answers[name] for row in rows]) for name in names])


def _row(label: str, runs: list[Result], names: list[str], out: Path) -> Row:
    shown, each = worst(runs), [*map(_answers, runs)]
    answers = {name: min((its.get(name, "untested") for its in each), key=_ANSWERS.index) for name in names}
    cells = Markup("".join(_CELLS[answer] for answer in answers.values()))
    tallied, link = tally(runs) * (len(runs) > 1), _link(shown, out)
    return Row(label, standing(shown), tallied, in_brief(shown), link, answers, cells, *_not_judged(runs, out))


def _link(result: Result, out: Path, fragment: str = "") -> str:
    return link_to(Path(result.dir, PAGE_FILE), out) + fragment if result.dir else ""


def _not_judged(runs: list[Result], out: Path) -> tuple[str, str]:
    if not (run := next((run for run in runs if run.not_judged), None)):
        return "", ""
    first, *others = run.not_judged
    more = f" (and {len(others)} more)" * bool(others)
    return f"{first.invariant}: {first.subject} {first.message}{more}", _link(run, out, "#not-judged")


def _answers(result: Result) -> dict[str, str]:
    """Returns each invariant's answer. If the run was not settled, no invariant counts as held."""
    answers: dict[str, str] = {
        f.invariant: f.status for f in result.invariants if f.status != "held" or is_settled(result)
    }
    for violation in sorted(result.violations, key=lambda violation: not violation.accepted):
        answers[violation.invariant] = "accepted" if violation.accepted else "violated"
    return answers


def _kept(name: str, answers: list[str]) -> Kept:
    broken = answers.count("violated") + answers.count("accepted")
    promise = INVARIANTS[name].promise if name in INVARIANTS else ""
    return Kept(name, promise, min(answers, key=_ANSWERS.index), answers.count("held"), broken)
