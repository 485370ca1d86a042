"""Builds the page that `check --out` writes: when and where each incident was, and the lines behind it."""

import time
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


class Section(NamedTuple):
    result: Result
    standing: str
    chart: Chart | None
    # Each incident in the hosts' rows also has a chart of its own, which shows only its own period.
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
    zone = next((it.timezone for result in results for it in result.incidents), "")
    return render(
        "incidents.html",
        ("base.css", "incidents.css"),
        sections=[*map(_section, results)],
        standing=standing(worst(results)),
        heading=tally(results) if results[1:] else results[0].name,
        subtitle=f"times are in {zone or '/'.join(dict.fromkeys(time.tzname))}",
        columns=COLUMNS,
        text=incident_text,
        folded=folded,
        moment=moment,
    )


def _section(result: Result) -> Section:
    timed = {number: it for number, it in enumerate(result.incidents, 1) if it.since}
    chart = Chart(timed) if timed else None
    own_charts = {number: Chart({number: it}) for number, it in chart.in_host_rows.items()} if chart else {}
    return Section(result, standing(result), chart, own_charts)
