"""Finds the files to check, and says why a file cannot be read."""

import shutil
import sys
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from gridquake.folder_walk import files_below
from gridquake.history.errors import InputError
from gridquake.logs.cores import on_all_cores
from gridquake.logs.files import LogFile
from gridquake.logs.reader import Reader
from gridquake.runner.run_folder import HISTORY_FILE, INDEX_FILE, JUNIT_FILE, SUMMARY_FILE

# The page that `check --out` writes. It quotes logs, but it is no log.
INCIDENTS_FILE = "incidents.html"
# Detecting a file's format takes about as long as reading this much.
_SURVEYED_BYTES = 100_000


def find(path: Path, given: Sequence[type[Reader]], stack: ExitStack) -> list[LogFile]:
    name = "stdin" if str(path) == "-" else str(path)
    if path.is_dir():
        found = sorted(files_below(path, _entries_to_check))
        # With a given format there is nothing to detect.
        size = 0 if given else _SURVEYED_BYTES * len(found)
        return list(on_all_cores(lambda at: _surveyed(LogFile(found[at], str(found[at])), given), len(found), size))
    if str(path) == "-" or (path.exists() and not path.is_file()):
        # A pipe is copied, because a log is read twice: first to find its format, and then to judge it.
        copy = stack.enter_context(tempfile.NamedTemporaryFile(prefix="gridquake-"))  # noqa: SIM115
        shutil.copyfileobj(sys.stdin.buffer if str(path) == "-" else stack.enter_context(path.open("rb")), copy)
        copy.flush()
        file = LogFile(Path(copy.name), name)
    else:
        file = LogFile(path, name)
    file.survey(given)
    return [file]


def _surveyed(file: LogFile, given: Sequence[type[Reader]]) -> LogFile:
    try:
        file.survey(given)
    except InputError as error:
        file.damage = str(error)
    return file


def _entries_to_check(folder: Path) -> list[Path]:
    """Only the history is taken from a run's folder, because the history says more than the logs and the reports."""
    if (folder / HISTORY_FILE).is_file():
        return [folder / HISTORY_FILE]
    reports = INCIDENTS_FILE, INDEX_FILE, JUNIT_FILE, SUMMARY_FILE
    return [path for path in folder.glob("*") if path.is_dir() or (path.is_file() and path.name not in reports)]


def is_lost_history(file: LogFile) -> bool:
    return file.path.name == HISTORY_FILE and not file.is_history


def require_readable(path: Path, files: list[LogFile]) -> None:
    # A log that has just been rotated is empty.
    if any(file.readers or file.is_history or (file.is_empty and not path.is_dir()) for file in files):
        return
    from gridquake.logs.recognising import why_not_read

    what = "holds no gridquake history, and no log" if path.is_dir() else "neither a gridquake history nor a log"
    why = why_not_read([line for file in files for line in file.first_lines])
    raise InputError(f"{path if path.is_dir() else files[0].name}: {what} that gridquake can read. {why}")
