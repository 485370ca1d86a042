"""Describes an incident in words."""

from collections.abc import Iterator
from datetime import datetime

from gridquake.report.text import counted, some_of
from gridquake.verdicts.incident import Incident

_QUOTES_SHOWN = 5


def lines(incident: Incident) -> Iterator[str]:
    yield f"{incident.kind}: {incident.what}"
    if incident.since > 0:
        yield f"    when: {period(incident)}"
    if incident.hosts:
        yield f"    on {counted(len(incident.hosts), 'host')}: {some_of(incident.hosts, 6)}"
    if incident.job_count:
        more = ", and more" * (incident.job_count > 6)
        yield f"    to {counted(incident.job_count, 'job')}: {', '.join(incident.jobs[:6])}{more}"
    # The violation's own evidence follows, for an incident that breaks an invariant.
    quotes = incident.quotes if incident.kind == "crash" or not incident.invariant else []
    shown = quotes if len(quotes) <= _QUOTES_SHOWN else [*quotes[: _QUOTES_SHOWN - 1], quotes[-1]]
    yield from (f"    {it.file}:{it.line}  {it.text}" for it in shown)
    if shown and (left_out := incident.line_count - len(shown)) > 0:
        yield f"    and {counted(left_out, 'more line')}"
    yield f"    next: {incident.next}"


def period(incident: Incident) -> str:
    since, until = (
        f"{datetime.fromtimestamp(it, incident.zone()):%Y-%m-%d %H:%M:%S}" for it in (incident.since, incident.until)
    )
    return since if since == until else f"from {since} to {until.removeprefix(since[:11])}"
