"""Finds the files to check, and says why a file cannot be read."""

import shutil
import sys
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from gridquake.folder_walk import files_below
from gridquake.history.errors import InputError
from gridquake.logs.files import LogFile
from gridquake.logs.reader import Reader
from gridquake.runner.run_folder import HISTORY_FILE, INDEX_FILE, JUNIT_FILE, SUMMARY_FILE

# The page that `check --out` writes. It quotes logs, but it is no log.
INCIDENTS_FILE = "incidents.html"


def find(path: Path, given: Sequence[type[Reader]], stack: ExitStack) -> list[LogFile]:
    name = "stdin" if str(path) == "-" else str(path)
    if path.is_dir():
        files = [LogFile(file, str(file)) for file in sorted(files_below(path, _entries_to_check))]
    elif str(path) == "-" or (path.exists() and not path.is_file()):
        # A pipe is copied, because a log is read twice: first to find its format, and then to judge it.
        copy = stack.enter_context(tempfile.NamedTemporaryFile(prefix="gridquake-"))  # noqa: SIM115
        shutil.copyfileobj(sys.stdin.buffer if str(path) == "-" else stack.enter_context(path.open("rb")), copy)
        copy.flush()
        files = [LogFile(Path(copy.name), name)]
    else:
        files = [LogFile(path, name)]
    for file in files:
        try:
            file.survey(given)
        except InputError as error:
            if not path.is_dir():
                raise
            file.damage = str(error)
    return files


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
