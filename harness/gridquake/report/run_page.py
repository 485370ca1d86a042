"""Builds `report.html`. The verdict is plain text that needs no script, and scripts draw the rest."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from gridquake.history.promises import LIMITS
from gridquake.invariants import INVARIANTS
from gridquake.invariants.results import Violation
from gridquake.report import load_table
from gridquake.report.builds import Build, label_of, show_limit, title_of
from gridquake.report.html import embedded, link_to, render, show_date
from gridquake.report.page_data import page_data
from gridquake.report.standing import standing
from gridquake.report.terminal import notes
from gridquake.runner.run_folder import HISTORY_FILE, INDEX_FILE, PAGE_FILE, RESULT_FILE
from gridquake.verdicts.result import Result

_MOST_OF_A_KIND, _MOST_FILES = 6, 300
_DRAWING_SCRIPTS = "drawing.js", "search.js", "lanes.js", "timeline.js", "logs.js", "plots.js", "start.js"


def run_page(result: Result, folder: Path, index: Path | None = None) -> str:
    """Returns a run's page, which links to `index`. The default is the index in the folder above the run's folder."""
    broken, shown = _broken_promises(result)
    data, missing, ids, faults = page_data(result, shown, folder)
    table = [*load_table.rows(result.load)] if result.load and result.load.stages else []
    when = [show_date(result.ended_at)] if result.ended_at else []
    return render(
        "run.html",
        ("base.css", "run.css"),
        ("cards.js", *(_DRAWING_SCRIPTS if data else ())),
        result=result,
        heading=label_of(result),
        standing=standing(result),
        subtitle=" · ".join([title_of(result), *[f"seed {result.seed}"] * (result.seed is not None), *when]),
        index=link_to(index or folder / ".." / INDEX_FILE, folder),
        files=_files(folder, [name for _, name in data["logs"]["files"]] if data else []),
        most_files=_MOST_FILES,
        broken=broken,
        limits_of=lambda violation: _limits_of(violation, result),
        ids=ids,
        faults=faults,
        held=[finding.invariant for finding in result.invariants if finding.status == "held"],
        data=data and embedded(data),
        has_logs=bool(data and data["logs"]["lines"]),
        missing=missing,
        load_table=table,
        remarks=[*load_table.remarks(result.load)] if result.load else [],
        facts=_facts(result),
        invariants=[
            (it, INVARIANTS[it.invariant].promise if it.invariant in INVARIANTS else "") for it in result.invariants
        ],
        limits=[(name, show_limit(name, promise), promise.basis) for name, promise in result.promises.items()],
        notes=notes,
    )


def _broken_promises(result: Result) -> tuple[list[tuple[list[tuple[int, Violation]], int]], list[Violation]]:
    """Returns the violations to show, grouped by promise and as one list.

    Each group has its numbered violations, and the count of the violations that are not shown.
    """
    by_invariant: dict[str, list[Violation]] = {}
    for violation in sorted(result.violations, key=lambda violation: bool(violation.accepted)):
        by_invariant.setdefault(violation.invariant, []).append(violation)
    broken, shown, more = [], list[Violation](), Counter(result.more_violations)
    for name, violations in by_invariant.items():
        some = violations[:_MOST_OF_A_KIND]
        broken.append(([*enumerate(some, len(shown) + 1)], len(violations) - len(some) + more[name]))
        shown += some
    return broken, shown


def _limits_of(violation: Violation, result: Result) -> list[tuple[str, str, str, str]]:
    """Returns the name, value, meaning and basis of each limit that the violation was judged by."""
    names: Sequence[str] = violation.limits
    if not (names or violation.kind):
        # Older results, and a project's own invariants, do not list the limits. The message may name them.
        usual = INVARIANTS[violation.invariant].limits if violation.invariant in INVARIANTS else ()
        names = [name for name in result.promises if name in violation.message] or usual
    return [
        (name, show_limit(name, promise), LIMITS[name].meaning if name in LIMITS else "", promise.basis)
        for name in names
        if (promise := result.promises.get(name))
    ]


def _files(folder: Path, logs_shown: list[str]) -> list[tuple[str, str]]:
    """Returns the name and address of each file that is not empty. The page's own sources come first."""
    paths = [it for it in folder.iterdir() if it.name != PAGE_FILE and it.exists() and it.stat().st_size]
    paths.sort(key=lambda path: (path.name not in (HISTORY_FILE, RESULT_FILE), path.name not in logs_shown, path.name))
    return [(path.name, link_to(path, folder)) for path in paths]


def _facts(result: Result) -> list[tuple[str, str]]:
    facts = [
        ("scenario", result.scenario_file or ""),
        ("reproduced", "in {} of {} more runs".format(*result.reproduced) if result.reproduced else ""),
        *Build([result]).described,
        *(("clock", f"{host} is ahead by {a:+} to {b:+} s") for host, (a, b) in result.clock_skew.items()),
    ]
    return [(name, value) for name, value in facts if value]
