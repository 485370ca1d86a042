"""Builds the page that `check --out` writes: when and where each incident was, and the lines behind it."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from gridquake.history.errors import InputError
from gridquake.logs.host_lists import folded
from gridquake.report import incident_text
from gridquake.report.files import check_ours, write_report
from gridquake.report.html import render
from gridquake.report.incident_chart import COLUMNS, Chart
from gridquake.report.standing import standing, worst
from gridquake.report.terminal import moment, tally
from gridquake.verdicts.result import Result

# Only the worst incidents are drawn, because more colours cannot be told apart. All the incidents are described.
_MOST_DRAWN = 20


class Section(NamedTuple):
    result: Result
    standing: str
    chart: Chart | None
    # Each incident that is drawn also has a chart of its own, which shows only its own period.
    own_charts: dict[int, Chart]


def with_page(coming: Iterable[Result], path: Path) -> Iterator[Result]:
    """Passes the results on, and then writes their page. A wrong path is refused before any log is read."""
    check_ours(path)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{path.parent}: cannot keep results here: {error.strerror}") from None
    results = []
    for result in coming:
        results.append(result)
        yield result
    write_report(path, incident_page(results))


def incident_page(results: list[Result]) -> str:
    zones = (it.timezone for result in results for it in result.incidents)
    return render(
        "incidents.html",
        ("base.css", "incidents.css"),
        sections=[*map(_section, results)],
        standing=standing(worst(results)),
        heading=tally(results) if results[1:] else results[0].name,
        subtitle=f"times are in {next(zones, '') or 'the time zone of the machine that checked the logs'}",
        columns=COLUMNS,
        text=incident_text,
        folded=folded,
        moment=moment,
    )


def _section(result: Result) -> Section:
    drawn = {number: it for number, it in enumerate(result.incidents[:_MOST_DRAWN], 1) if it.since}
    own_charts = {number: Chart({number: it}) for number, it in drawn.items()}
    return Section(result, standing(result), Chart(drawn) if drawn else None, own_charts)
