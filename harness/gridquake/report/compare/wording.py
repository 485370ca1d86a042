"""Describes a comparison in words, with the worst changes first."""

from collections.abc import Iterable, Iterator

from gridquake.figures.thresholds import show_figure
from gridquake.report.compare.load import HIGHEST_RATE
from gridquake.report.compare.model import Comparison, FindingChange, Gap, LoadChange
from gridquake.report.text import counted, printable

_HEADINGS = {
    "new": "New",
    "worse": "More often",
    "maybe-new": "Perhaps new",
    "not-retested": "Not tried again",
    "maybe-fixed": "Perhaps fixed",
    "fixed": "Fixed",
    "unchanged": "Unchanged",
}
_VERDICTS = {
    "regression": "regression",
    "not-settled": "not settled: these runs cannot rule out a regression",
    "no-regression": "no regression",
}


def describe_comparison(comparison: Comparison) -> str:
    return printable(_lines(comparison))


def _lines(comparison: Comparison) -> Iterator[str]:
    yield from (f"old: {build}" for build in comparison.old)
    yield from (f"new: {build}" for build in comparison.new)
    for status, heading in _HEADINGS.items():
        yield from _section(heading, (_finding(it) for it in comparison.findings if it.status == status))
    yield from _section("No longer tested", map(_gap, comparison.no_longer_tested))
    doubts = ([it.scenario, *it.reason.splitlines()[:1], *_files(it.dir)] for it in comparison.not_conclusive)
    yield from _section("Not conclusive", doubts)
    yield from _section("Load, beyond its noise", map(_load, comparison.load))
    yield from _section("What differs in the builds", ([note] for note in comparison.builds))
    yield from _section("Scenarios that have been rewritten", ([name] for name in comparison.rewritten))
    yield from _section("Limits that differ", ([note] for note in comparison.limits))
    yield from ("", f"{_VERDICTS[comparison.verdict]} ({counted(comparison.compared, 'scenario')} in both)")


def _section(heading: str, entries: Iterable[list[str]]) -> Iterator[str]:
    if found := list(entries):
        yield from ("", f"{heading} ({len(found)})")
        for first, *more in found:
            yield from (f"  {first}", *(f"    {line}" for line in more))


def _finding(change: FindingChange) -> list[str]:
    seen = "struck more jobs or hosts than in any old run" if change.is_wider else "seen"
    counts = f"{seen} in {change.new} new runs against {change.old} old"
    if change.status == "maybe-new" and not change.old.of:
        counts += ": no old run could have shown it"
    elif change.repeat:
        counts += f": to settle this, run each build {change.repeat} times (--repeat {change.repeat})"
    return [
        f"{change.scenario}: {change.invariant}" + " (accepted)" * bool(change.accepted),
        change.example,
        counts,
        *_files(change.dir if change.status in ("new", "worse", "maybe-new") else None),
    ]


def _files(folder: str | None) -> list[str]:
    return [f"files: {folder}"] if folder else []


def _gap(gap: Gap) -> list[str]:
    elsewhere = " (other scenarios still test it)" * gap.is_made_up_for
    return [": ".join(filter(None, [gap.scenario, gap.invariant, gap.reason.partition("\n")[0]])) + elsewhere]


def _load(change: LoadChange) -> list[str]:
    def show(value: float | None) -> str:
        if value is None:
            return "never"
        return f"{value:g}/s" if change.figure == HIGHEST_RATE else show_figure(change.figure, value)

    where = f" in `{change.stage}`" * bool(change.stage)
    runs = f"{change.runs[0]} old and {counted(change.runs[1], 'new run')}"
    return [
        f"{change.scenario}: {change.status.replace('maybe-', 'perhaps ')}",
        f"{change.figure}{where} was {show(change.old)}, and is {show(change.new)}; noise {show(change.noise)}",
        runs + f": {change.doubt}" * bool(change.doubt),
    ]
