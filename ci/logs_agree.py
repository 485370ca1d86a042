"""Checks that the schedulers' own logs of some runs agree with the live verdicts of those runs.

It prints each disagreement, and then a count. These are disagreements:

- The logs show a violation that the live run did not have.
- The logs miss a live violation of an invariant that this scheduler's logs can show.
- The logs of a run that passed with no faults have an incident.
- The logs have an error that gridquake does not know, or a part that gridquake could not read.

Usage: python ci/logs_agree.py FOLDER_OF_RUNS
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import msgspec

from gridquake.check.checking import check_files
from gridquake.check.site_promises import SitePromises
from gridquake.history.events import FaultOrdered, Submission
from gridquake.history.jsonl import read_history
from gridquake.history.promises import Promise
from gridquake.logs.files import LogFile
from gridquake.logs.formats import SHOWN_BY
from gridquake.logs.options import Options
from gridquake.logs.slurm_foreground import SlurmForeground
from gridquake.runner.run_folder import HISTORY_FILE, PAGE_FILE, RESULT_FILE
from gridquake.verdicts.result import Result

OWN_FILES = HISTORY_FILE, PAGE_FILE, RESULT_FILE


class PromisesOfRun(SitePromises):
    def __init__(self, live: Result) -> None:
        super().__init__([], [], print)
        self._live = live

    def of(self, scheduler: str) -> dict[str, Promise]:
        return self._live.promises


def has_faults(run: Path) -> bool:
    history = run / HISTORY_FILE
    _, events = read_history(str(history), LogFile(history, str(history)).texts())
    return any(
        isinstance(it, FaultOrdered) or (isinstance(it, Submission) and "launch-fails" in it.traits) for it in events
    )


def readable_logs(run: Path) -> list[Path]:
    """A run's folder also has the output of each container, which is in no format or repeats a log."""
    files = [
        LogFile(path, str(path)) for path in sorted(run.iterdir()) if path.is_file() and path.name not in OWN_FILES
    ]
    for file in files:
        file.survey(())
    return [file.path for file in files if set(file.readers) - {SlurmForeground}]


def disagreements(run: Path, live: Result) -> Iterator[str]:
    if not (logs := readable_logs(run)):
        yield "the run has no log that gridquake can read"
        return
    results = list(check_files(logs, Options(), PromisesOfRun(live), [], lambda _: None))
    violated = {it.invariant for it in live.violations}
    logged = {it.invariant: it.message for result in results for it in result.violations}
    for invariant in sorted(logged.keys() - violated):
        yield f"only the logs break {invariant}: {logged[invariant]}"
    for invariant in sorted((violated - logged.keys()) & SHOWN_BY.get(live.scheduler or "", {}).keys()):
        yield f"only the live run breaks {invariant}"
    is_healthy = live.verdict == "passed" and not has_faults(run)
    for incident in (incident for result in results for incident in result.incidents):
        if is_healthy or incident.kind in ("unknown-error", "unread"):
            quotes = "".join(f"\n    {Path(it.file).name}:{it.line}: {it.text}" for it in incident.quotes)
            yield f"{'a run with no faults has ' * is_healthy}{incident.kind}: {incident.what}{quotes}"


def main(folder: Path) -> int:
    runs = count = 0
    for file in sorted(folder.rglob(RESULT_FILE)):
        live = msgspec.json.decode(file.read_bytes(), type=Result)
        if live.verdict not in ("unsupported", "error"):
            runs += 1
            for text in disagreements(file.parent, live):
                count += 1
                print(f"{file.parent.name}: {text}")
    print(f"Runs: {runs}. Disagreements: {count}.")
    return 1 if count or not runs else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])) if len(sys.argv) == 2 else __doc__)
