"""Judges what is already on disk: saved histories, and schedulers' own logs."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

from gridquake.check.finding import find, is_lost_history, require_readable
from gridquake.check.judging import judge_in_parts, judge_logs
from gridquake.check.site_promises import SitePromises
from gridquake.check.tally import LONGEST_QUOTE
from gridquake.history.errors import InputError, looking_at
from gridquake.history.jsonl import Header, read_history
from gridquake.history.secrets import mask
from gridquake.invariants.model.jobs import Forgotten
from gridquake.logs.files import LogFile
from gridquake.logs.options import Options
from gridquake.logs.reader import Reader
from gridquake.logs.streams import recognise_quiet_parts
from gridquake.runtimes.protocol import Progress
from gridquake.scenario.findings import KnownFinding
from gridquake.schedulers.reference import scenarios_for
from gridquake.verdicts.builder import VerdictBuilder
from gridquake.verdicts.result import MOST_LISTED, Reading, Result


def check_files(
    paths: list[Path],
    options: Options,
    promises: SitePromises,
    known: Sequence[KnownFinding],
    progress: Progress,
    readers: Sequence[type[Reader]] = (),
) -> Iterator[Result]:
    """Yields one result for each history, and one result for all the logs of each scheduler.

    With no `readers`, each file's format is detected.
    """
    with ExitStack() as stack:
        found = {}
        for path in dict.fromkeys(paths):
            with looking_at(path):
                found[path] = find(path, readers, stack)
        files = list({file.path.resolve(): file for its in found.values() for file in its}.values())
        recognise_quiet_parts(files)
        # These histories belong to runs that were killed before they began, or the files were damaged later.
        lost = [it for path in found if path.is_dir() for it in found[path] if is_lost_history(it)]
        for path, its in found.items():
            if not any(file in lost for file in its):
                require_readable(path, its)
        for file in lost:
            yield Result(name=file.name, verdict="error", reason=file.damage or "the history has no header")
        if not lost and not any(file.readers or file.is_history for file in files):
            raise InputError(f"{files[0].name}: the file is empty")
        for file in files:
            if file.is_history:
                if promises or readers or options != Options():
                    raise InputError(
                        f"{file.name}: a history is judged whole, by its own promises; leave out the log options"
                    )
                yield _check_history(file, known)
        others = [file for file in files if not (file.readers or file.is_history)]
        for scheduler in dict.fromkeys(reader.scheduler for file in files for reader in file.readers):
            own = [file.as_read_for(scheduler) for file in files]
            own = [file for file in own if file.readers]
            name = own[0].name if len(own) == 1 else str(paths[0]) if len(paths) == 1 else f"{len(own)} files"
            header = Header(name=name, promises=promises.of(scheduler), from_logs=True)
            result = judge_logs(own, others, header, options, known, progress)
            yield _describe(result, scheduler, own, [Reading(file.name) for file in others])


def _check_history(file: LogFile, known: Sequence[KnownFinding]) -> Result:
    try:
        result = _judge_history(file, known, forgetfully=True)
    except Forgotten:
        result = None
    result = result or _judge_history(file, known, forgetfully=False)
    result.file, result.dir = file.name, str(Path(file.name).parent)
    return result


def _judge_history(file: LogFile, known: Sequence[KnownFinding], *, forgetfully: bool) -> Result:
    header, events = read_history(file.name, file.texts())
    verdicts = VerdictBuilder(header, known)
    for _ in judge_in_parts(verdicts, events):
        if forgetfully:
            verdicts.judge.forget_old_jobs()
    return verdicts.result()


def _describe(result: Result, scheduler: str, files: list[LogFile], passed_over: list[Reading]) -> Result:
    from gridquake.logs.formats import SHOWN_BY, SHOWN_BY_ANY

    result.scheduler, result.file = scheduler, files[0].name if len(files) == 1 else None
    for file in files:
        formats = " and ".join(reader.format for reader in file.readers)
        # In a syslog, two readers may both understand a line.
        result.reading.append(Reading(file.name, formats, file.lines, min(file.understood, file.lines)))
    result.reading += passed_over
    for finding in result.invariants:
        if finding.status == "untested" and not finding.reason.startswith("the scheduler promises"):
            log = SHOWN_BY.get(scheduler, SHOWN_BY_ANY).get(finding.invariant)
            finding.reason = (
                f"these logs say nothing about this invariant; look in {log}"
                if log
                else "only a test cluster shows this"
            )
    counts: Counter[str] = Counter()
    listed = []
    # Violations that are not accepted come first, so that shortening the list never hides them.
    for violation in sorted(result.violations, key=lambda violation: bool(violation.accepted)):
        counts[violation.invariant] += 1
        if counts[violation.invariant] <= MOST_LISTED:
            violation.scenarios = scenarios_for(violation.invariant)
            listed.append(violation)
    result.violations = listed
    result.more_violations = {name: count - MOST_LISTED for name, count in counts.items() if count > MOST_LISTED}
    for event in (event for violation in listed for event in violation.evidence):
        event.quote = mask(event.quote).strip()[:LONGEST_QUOTE]
    return result
