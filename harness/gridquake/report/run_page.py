"""`report.html`: the verdict in words, which needs no script, and then what scripts draw."""

from collections import Counter
from pathlib import Path

from gridquake.invariants import INVARIANTS
from gridquake.invariants.judge import Violation
from gridquake.report import load_table
from gridquake.report.builds import Build, label_of, show_limit, title_of
from gridquake.report.html import embedded, render, show_date
from gridquake.report.page_data import page_data
from gridquake.report.standing import standing
from gridquake.report.terminal import notes
from gridquake.runner.verdict import Result

_MOST_OF_A_KIND = 6
_SCRIPTS = "drawing.js", "lanes.js", "timeline.js", "logs.js", "plots.js", "start.js"


def run_page(result: Result, folder: Path) -> str:
    broken, shown = _broken_promises(result)
    data, missing = page_data(result, shown, folder)
    table = [*load_table.rows(result.load)] if result.load and result.load.stages else []
    when = [show_date(result.ended_at)] if result.ended_at else []
    return render(
        "run.html",
        ("base.css", "run.css"),
        _SCRIPTS,
        result=result,
        heading=label_of(result),
        standing=standing(result),
        subtitle=" · ".join([title_of(result), *[f"seed {result.seed}"] * (result.seed is not None), *when]),
        broken=broken,
        held=[finding.invariant for finding in result.invariants if finding.status == "held"],
        data=data and embedded(data),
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
    """For each promise, the violations that are shown, each with its place among all those, and how many are not."""
    by_invariant: dict[str, list[Violation]] = {}
    for violation in sorted(result.violations, key=lambda violation: bool(violation.accepted)):
        by_invariant.setdefault(violation.invariant, []).append(violation)
    broken, shown, more = [], list[Violation](), Counter(result.more_violations)
    for name, violations in by_invariant.items():
        some = violations[:_MOST_OF_A_KIND]
        broken.append(([*enumerate(some, len(shown))], len(violations) - len(some) + more[name]))
        shown += some
    return broken, shown


def _facts(result: Result) -> list[tuple[str, str]]:
    facts = [
        ("replay", result.replay or ""),
        ("scenario", result.scenario_file or ""),
        ("reproduced", "in {} of {} more runs".format(*result.reproduced) if result.reproduced else ""),
        *Build([result]).described,
        *(("clock", f"{host} is ahead by {a:+} to {b:+} s") for host, (a, b) in result.clock_skew.items()),
    ]
    return [(name, value) for name, value in facts if value]
