"""Explains the logs in a run's own folder. A log cannot show who killed a daemon, but the run's history does."""

from collections.abc import Iterable, Iterator
from math import inf
from pathlib import Path

from gridquake.history import events
from gridquake.history.jsonl import read_history
from gridquake.logs.files import LogFile
from gridquake.runner.run_folder import HISTORY_FILE

# A log's time stamps are whole seconds, and a daemon logs its start a moment after its process is seen.
_SLACK_S = 3


def kills_beside(files: list[LogFile]) -> list[tuple[float, float]] | None:
    """Returns when each lethal fault began and was healed. Returns None if the files are not the logs of one run."""
    folders = {file.path.parent for file in files}
    history = Path(*folders, HISTORY_FILE) if len(folders) == 1 else None
    if not (history and history.is_file()):
        return None
    header, recorded = read_history(str(history), LogFile(history, str(history)).texts())
    kills: dict[int, tuple[float, float]] = {}
    zero = header.started_at or 0
    for event in recorded:
        if isinstance(event, events.FaultOrdered) and event.nature.is_lethal:
            kills[event.fault] = zero + event.earliest - _SLACK_S, inf
        elif isinstance(event, events.FaultHealed) and event.fault in kills:
            kills[event.fault] = kills[event.fault][0], zero + event.latest + _SLACK_S
    return list(kills.values())


def explained(logged: Iterable[events.Event], kills: list[tuple[float, float]]) -> Iterator[events.Event]:
    for event in logged:
        if isinstance(event, events.Sign) and event.restarted:
            # No host of a test cluster goes down by itself, so a restart means that the previous daemon died.
            place = {name: getattr(event, name) for name in events.Event.__struct_fields__}
            event = events.DaemonExited(*event.restarted, **place)
        is_a_crash = isinstance(event, events.DaemonExited) or (
            isinstance(event, events.Sign) and event.kind == "crash"
        )
        if is_a_crash and any(began <= event.earliest <= healed for began, healed in kills):
            if not isinstance(event, events.DaemonExited):
                continue
            event.ordered = True
        yield event
