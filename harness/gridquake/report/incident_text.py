"""Describes an incident in words."""

from collections.abc import Iterable, Iterator
from datetime import datetime, tzinfo

from gridquake.report.text import counted, some_of
from gridquake.verdicts.incident import Incident, Quote

_QUOTES_SHOWN, _NAMES_SHOWN = 4, 6


def lines(incident: Incident) -> Iterator[str]:
    yield f"{incident.kind}: {incident.what}"
    if incident.since:
        yield f"    when: {when(incident)}"
    if incident.hosts:
        yield f"    on {counted(len(incident.hosts), 'host')}: {some_of(incident.hosts, _NAMES_SHOWN)}"
    if incident.job_count:
        yield f"    to {counted(incident.job_count, 'job')}: {jobs(incident, _NAMES_SHOWN)}"
    # The violation's own evidence follows, for an incident that breaks an invariant.
    if shown := incident.quotes[:_QUOTES_SHOWN] if incident.kind == "crash" or not incident.invariant else []:
        yield from map(_quote, in_order(shown))
        if (left_out := incident.line_count - len(shown)) > 0:
            yield f"    and {counted(left_out, 'more line')}"
    yield f"    next: {incident.next}"


def brief_lines(incident: Incident) -> Iterator[str]:
    yield f"{incident.kind}: {incident.what} ({extent(incident)})"
    yield from map(_quote, incident.quotes[:1])


def extent(incident: Incident) -> str:
    counts = {"host": len(incident.hosts), "job": incident.job_count, "line": incident.line_count}
    return ", ".join(counted(count, noun) for noun, count in counts.items() if count)


def jobs(incident: Incident, most: int) -> str:
    named = incident.jobs[:most]
    return ", ".join(named) + f" and {incident.job_count - len(named):,} more" * (incident.job_count > len(named))


def when(incident: Incident) -> str:
    spells = f", in {incident.spell_count:,} separate spells" * (incident.spell_count > 1)
    return period(incident.since, incident.until, incident.zone()) + spells


def period(since: float, until: float, zone: tzinfo | None) -> str:
    first, last = (f"{datetime.fromtimestamp(it, zone):%Y-%m-%d %H:%M:%S}" for it in (since, until))
    return first if first == last else f"from {first} to {last.removeprefix(first[:11])}"


def in_order(quotes: Iterable[Quote]) -> list[Quote]:
    return sorted(quotes, key=lambda it: (it.at, it.file, it.line))


def _quote(quote: Quote) -> str:
    return f"    {quote.file}:{quote.line}  {quote.text}"
