"""Feeds the events of one scheduler's logs to the judge, and adds the incidents to the judge's result."""

import gc
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC
from itertools import islice

from gridquake.check.incidents import Incidents
from gridquake.check.repeats import Repeats
from gridquake.check.run_logs import explained, kills_beside
from gridquake.history.events import Ended, Event, Sign
from gridquake.history.jsonl import Header
from gridquake.logs.assembly import OutOfOrder
from gridquake.logs.files import LogFile
from gridquake.logs.options import Options
from gridquake.logs.stamps import looks_like_a_log
from gridquake.logs.streams import logs_in, merged
from gridquake.runtimes.descriptors import raise_own_limit
from gridquake.runtimes.protocol import Progress
from gridquake.scenario.findings import KnownFinding
from gridquake.verdicts.builder import VerdictBuilder
from gridquake.verdicts.result import Result

_EVENTS_AT_ONCE = 1000
_FORGET_EVERY = 10
_PROGRESS_EVERY_S = 2


def judge_logs(
    files: list[LogFile],
    not_read: list[LogFile],
    header: Header,
    options: Options,
    known: Sequence[KnownFinding],
    progress: Progress,
) -> Result:
    # All the logs are open at once.
    raise_own_limit()
    kills, show_progress = kills_beside(files), _progress_of(files, progress)
    # The containers of a run use UTC, whatever the time zone of this machine is.
    logs = logs_in(files, options if kills is None else replace(options, zone=options.zone or UTC))
    while True:
        verdicts = VerdictBuilder(header, known)
        judge = verdicts.judge
        judge.subscribe((incidents := Incidents()).subscriptions())
        judge.subscribe((repeats := Repeats(judge.world.limits["retry_cap"])).subscriptions())
        with suppress(OutOfOrder), merged(logs, show_progress) as events:
            for turn, _ in enumerate(judge_in_parts(verdicts, events if kills is None else explained(events, kills))):
                if not turn % _FORGET_EVERY:
                    for job in repeats.retrying():
                        judge.world.jobs.keep_in_mind(job)
                    judge.forget_old_jobs()
                show_progress()
            break
    # A log ends at the moment when it was copied, so a sudden end is no error.
    judge.observe(Ended("completed"))
    result = verdicts.result()
    judge.observe_all(_signs_of(not_read))
    judge.observe_all(
        repeats.signs({job for it in result.violations if it.invariant == "no-retry-loop" for job in it.jobs})
    )
    _add_incidents(result, incidents, options, sum(file.lines for file in files))
    if options.has_a_period and not (judge.world.coverage.aspects() or result.incidents):
        result.reason = "no line that matters to an invariant falls between --since and --until"
    return result


def judge_in_parts(verdicts: VerdictBuilder, events: Iterable[Event]) -> Iterator[None]:
    events = iter(events)
    # Events form no reference cycles, so the garbage collector would only waste time.
    gc.disable()
    try:
        while some := list(islice(events, _EVENTS_AT_ONCE)):
            verdicts.judge.observe_all(some)
            yield
    finally:
        gc.enable()


def _progress_of(files: list[LogFile], progress: Progress) -> Callable[[], None]:
    size, shown_at = sum(file.path.stat().st_size for file in files), time.monotonic()

    def show() -> None:
        nonlocal shown_at
        if time.monotonic() - shown_at > _PROGRESS_EVERY_S:
            shown_at = time.monotonic()
            progress(f"read {sum(file.bytes_read for file in files) / (size or 1):.0%} of {size / 1e6:.0f} MB")

    return show


def _signs_of(not_read: list[LogFile]) -> Iterator[Sign]:
    """A config, a README, or a syslog with other programs' lines, is not a log that was missed."""
    for file in not_read:
        if file.damage:
            yield Sign("A file could not be read.", "unread", reason=file.damage)
        elif looks_like_a_log(file.first_lines):
            what = "Files look like logs, and have no format that gridquake knows."
            advice = "If such a file is none of the scheduler's, name only the other files. Or else try --format."
            yield Sign(what, "unread", advice=advice, file=file.name, line=1, quote=file.first_lines[0])


def _add_incidents(result: Result, incidents: Incidents, options: Options, lines_read: int) -> None:
    """An incident that breaks no invariant still stops a pass."""
    result.incidents = incidents.found(result.violations, lines_read)
    for incident in result.incidents:
        incident.timezone = str(options.zone or "")
    if not all(incident.invariant for incident in result.incidents) and (result.accepted or not result.violations):
        result.verdict = "violated" if result.violations else "inconclusive"
        result.accepted, result.reason = False, "the logs show trouble that breaks no invariant"
