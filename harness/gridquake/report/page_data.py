"""Builds the data that a run's page draws. The data comes from the history and logs, and is masked and bounded."""

import re
from collections.abc import Iterator, Sequence
from math import inf
from operator import attrgetter
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from gridquake.history.errors import InputError
from gridquake.history.jsonl import Header, is_header, read_history
from gridquake.invariants.results import Violation
from gridquake.report.focus import Focus, hosts_of, jobs_of
from gridquake.report.job_ids import JobIds
from gridquake.report.log_lines import nearest_lines, zone_of
from gridquake.report.text import clean, some_of
from gridquake.report.timeline import Fault, Timeline
from gridquake.runner.run_folder import HISTORY_FILE
from gridquake.verdicts.result import Result

_MOST_BARS, _MOST_COMMANDS, _MOST_BANDS = 12_000, 2_000, 300
_PERIOD = attrgetter("since", "until")
# Matches routine events. They make up most of a long history, and none of them is drawn.
_ROUTINE = re.compile(
    rb"""\{"type":"(?:
        (?:watching|resources-seen|polled|slots-seen)"
        | witnessed".*"did":"beat"
        | probed".*"result":"answered".*"earliest":(\d+)\.\d+,"latest":\1\.  # within the second
    )""",
    re.VERBOSE,
)


class PageData(NamedTuple):
    # None if there is no history to draw.
    data: dict[str, Any] | None
    # Notices that tell the reader what the page lacks.
    missing: list[str]
    ids: JobIds
    # A sentence for each fault.
    faults: list[str]


def page_data(result: Result, violations: Sequence[Violation], folder: Path) -> PageData:
    timeline, missing = Timeline(), []
    header, end = None, 0.0
    try:
        with (folder / HISTORY_FILE).open("rb") as file:
            if not is_header(first := file.readline().decode(errors="replace")):
                return PageData(None, ["The history is empty."], JobIds({}), [])
            header, events = read_history(HISTORY_FILE, _worth_reading(first, file))
            for event in events:
                end = event.latest
                if handle := timeline.handlers.get(type(event)):
                    handle(event)
    except (OSError, InputError) as error:
        missing.append(f"Part of the history could not be read: {getattr(error, 'strerror', error)}")
    if not header:
        return PageData(None, missing, JobIds({}), [])
    timeline.finish()
    focus = Focus(violations, [fault.since for fault in timeline.faults.values()] or [end])
    ids = JobIds(timeline.ids)
    logs = nearest_lines(folder, header, end, focus, ids, zone_of(result.runtime))
    faults = [*map(_in_words, timeline.faults.values())]
    data = {
        "end": end,
        "hosts": _hosts(header, focus),
        **_drawn(timeline, focus, end, missing),
        "logs": logs._asdict(),
        "violations": [_pinned(violation, ids) for violation in violations],
        "load": result.load and {"windows": result.load.windows, "stages": _stages(result)},
    }
    return PageData(data, missing, ids, faults)


def _in_words(fault: Fault) -> str:
    target = f"the {fault.daemon} daemon on " * bool(fault.daemon) + some_of(fault.hosts)
    peers = f", towards {some_of(fault.peers)}," * bool(fault.peers)
    healing = f"was healed at {fault.until:.1f} s" if fault.until < inf else "was not healed"
    doubt = " It was not seen to take effect." * (not fault.is_confirmed)
    return f"The fault {fault.name} struck {target}{peers} at {fault.since:.1f} s, and {healing}.{doubt}"


def _worth_reading(first: str, file: BinaryIO) -> Iterator[tuple[int, str]]:
    """Yields the lines that are not routine.

    The last two lines are always included, so that the history's end is known even if the last line was cut off.
    """
    yield 1, first
    before = last = (0, b"")
    for each in enumerate(file, 2):
        if (line := before[1]) and not _ROUTINE.match(line):
            yield before[0], line.decode(errors="replace")
        before, last = last, each
    yield from ((number, line.decode(errors="replace")) for number, line in (before, last) if line)


def _hosts(header: Header, focus: Focus) -> list[tuple[str, str]]:
    roles: dict[str, list[str]] = header.roles | {host: [] for host in sorted(focus.hosts) if host not in header.roles}
    return [(clean(host), clean(", ".join(its))) for host, its in roles.items()]


def _drawn(timeline: Timeline, focus: Focus, end: float, missing: list[str]) -> dict[str, Any]:
    bars = focus.nearest_bars(timeline.bars, _MOST_BARS)
    commands = focus.nearest(timeline.commands, _MOST_COMMANDS, _PERIOD)
    faults = focus.nearest(timeline.faults.values(), _MOST_BANDS, _PERIOD)
    stalls = focus.nearest(timeline.stalls, _MOST_BANDS, lambda stall: stall[:2])
    counts = {
        "jobs": [len({bar.name for bar in its if bar.side != "host"}) for its in (bars, timeline.bars)],
        "states of hosts": [sum(bar.side == "host" for bar in its) for its in (bars, timeline.bars)],
        "commands": [len(commands), len(timeline.commands)],
        "faults": [len(faults), len(timeline.faults)],
        "stalls": [len(stalls), len(timeline.stalls)],
    }
    cut = [f"{kept:,} of {whole:,} {what}" for what, (kept, whole) in counts.items() if kept < whole]
    if cut or len(bars) < len(timeline.bars):
        shown = ", ".join(cut) or "a part of the attempts"
        missing.append(f"The timeline has {shown}. It keeps what is nearest to the evidence, a fault or the end.")
    ids = [(clean(job), clean(timeline.ids[job])) for job in sorted(timeline.ids.keys() & {bar.name for bar in bars})]
    for bar in bars:
        bar.host, bar.name = clean(bar.host), clean(bar.name)
        if bar.until > end:
            bar.until, bar.ending = end, "not ended"
    for command in commands:
        command.text = clean(command.text)
    for fault in faults:
        fault.name, fault.until = clean(fault.name), min(fault.until, end)
        fault.daemon = fault.daemon and clean(fault.daemon)
        fault.hosts, fault.peers = [*map(clean, fault.hosts)], [*map(clean, fault.peers)]
    return {
        "bars": bars,
        "ids": ids,
        "commands": sorted(commands, key=lambda command: command.since),
        "faults": sorted(faults, key=lambda fault: fault.since),
        "stalls": [(since, until, clean(cause)) for since, until, cause in stalls],
    }


def _pinned(violation: Violation, ids: JobIds) -> dict[str, Any]:
    return {
        "evidence": [
            {"earliest": it.earliest, "at": it.latest, "text": clean(ids.describe(it))} for it in violation.evidence
        ],
        "hosts": [*map(clean, hosts_of(violation))],
        "jobs": [*map(clean, jobs_of(violation))],
    }


def _stages(result: Result) -> list[tuple[str, float, float]]:
    assert result.load
    return [(clean(stage.name), stage.since, stage.until) for stage in result.load.stages]
