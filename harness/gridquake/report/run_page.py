"""One run as a page."""

from collections.abc import Iterable
from html import escape
from pathlib import Path

from gridquake.history.promises import LIMITS, show_amount
from gridquake.report import load_table
from gridquake.report.terminal import moment, notes, versions
from gridquake.runner.verdict import Result
from gridquake.scenario.model import label

_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; max-width: 60rem; margin: 2rem auto; padding: 0 1rem }
td, th { padding: .2rem 1rem .2rem 0; text-align: left; vertical-align: top }
td:first-child { white-space: nowrap }
.passed { color: #176b2c } .violated { color: #b3261e }
"""


def run_page(result: Result, folder: Path) -> str:
    name = escape(label(result.name, result.case))
    parts = [
        f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{name}: {result.verdict}</title>',
        f'<style>{_STYLE}</style><h1>{name}: <span class="{result.verdict}">{result.verdict}</span></h1>',
        f"<p>{escape(result.reason)}</p>",
    ]
    for violation in result.violations:
        parts += [
            f"<h2>{escape(violation.invariant)}</h2><p><em>{escape(violation.promise)}</em></p>",
            f"<p>But {escape(violation.subject)} {escape(violation.message)}.</p>",
            *(f"<p>{escape(note)}</p>" for note in notes(violation)),
            _table(["When", "Source", "Event"], ([moment(e), e.source, str(e)] for e in violation.evidence)),
        ]
    if result.load:
        headings, *rows = load_table.rows(result.load)
        parts += [
            "<h2>Load</h2>" + _table(headings, rows),
            *(f"<p>{escape(it)}</p>" for it in load_table.remarks(result.load)),
        ]
    findings = ([f.invariant, f.status, str(f.triggered), f.reason] for f in result.invariants)
    promises = ([n, show_amount(p.value, LIMITS[n].unit), p.basis] for n, p in result.promises.items())
    parts += [
        f"<p>Replay: <code>{escape(result.replay or '')}</code></p>",
        f"<p>Versions: {escape(versions(result) or 'not recorded')}</p>",
        *(f"<p>The clock of {escape(h)} is ahead by {a:+} to {b:+} s.</p>" for h, (a, b) in result.clock_skew.items()),
        "<h2>Invariants</h2>" + _table(["Invariant", "Answer", "Times tested", "Why"], findings),
        "<h2>Promises</h2>" + _table(["Limit", "Value", "Basis"], promises),
    ]
    return "\n".join(parts) + "\n"


def _table(headings: list[str], rows: Iterable[list[str]]) -> str:
    def row(tag: str, cells: list[str]) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>\n"

    return f"<table>{row('th', headings)}{''.join(row('td', cells) for cells in rows)}</table>"
