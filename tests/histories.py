"""Reading a run's saved history."""

from pathlib import Path

from gridquake.history import events
from gridquake.history.jsonl import read_history


def events_in(folder, kind=object):
    with Path(folder, "history.jsonl").open() as file:
        return [event for event in read_history("", enumerate(file))[1] if isinstance(event, kind)]


def most_outstanding(folder):
    outstanding, most = set(), 0
    for event in events_in(folder):
        if isinstance(event, events.Submission):
            outstanding.update(event.jobs)
        elif isinstance(event, events.JobUnlisted) or getattr(event, "state", None) in events.FINISHED:
            outstanding.discard(event.job)
        most = max(most, len(outstanding))
    return most
