"""Finds all the results below a folder, including results that have no folder and results of killed runs."""

from contextlib import suppress
from pathlib import Path

from gridquake.history.errors import InputError
from gridquake.history.jsonl import is_header, read_history
from gridquake.report import files
from gridquake.runner.run import INTERRUPTED
from gridquake.runner.run_folder import HISTORY_FILE, RESULT_FILE
from gridquake.scenario.model import label
from gridquake.suites.selection import digest
from gridquake.verdicts.builder import VerdictBuilder
from gridquake.verdicts.result import Result

FOLDERLESS = "other-results"
# This file marks the folder of an interrupted run that `--resume` has run again.
_RESUMED = "resumed"
_NO_RESULT = "the run left no result: it was killed, or is still going"


def remember(out: Path, result: Result) -> None:
    """Saves a result that has no folder. It replaces an earlier result of the same test, build and seed."""
    (out / FOLDERLESS).mkdir(exist_ok=True)
    files.write_result(_place_of(out, result), result)


def is_remembered(out: Path, result: Result) -> bool:
    return _place_of(out, result).exists()


def forget(out: Path, result: Result) -> None:
    _place_of(out, result).unlink(missing_ok=True)


def set_aside_the_cut_short(out: Path, labels: set[str]) -> None:
    """Marks interrupted runs as resumed. Their files stay, but they no longer count among the folder's runs."""
    for history in out.glob(f"*/{HISTORY_FILE}"):
        with suppress(InputError, OSError):
            result = _result_in(history.parent)
            if _was_cut_short(result) and label(result.name, result.case) in labels:
                history.with_name(_RESUMED).touch()


def _was_cut_short(result: Result) -> bool:
    return not result.violations and result.reason.startswith((INTERRUPTED, _NO_RESULT))


def _place_of(out: Path, result: Result) -> Path:
    question = result.name, result.case, result.scheduler, result.runtime, result.choices, result.seed
    return out / FOLDERLESS / f"{digest(*question)}.json"


def is_run(folder: Path) -> bool:
    """Returns whether the folder holds a gridquake run. Other tools write a `result.json` too."""
    result = folder / RESULT_FILE
    return (folder / HISTORY_FILE).is_file() or (result.is_file() and b'"gridquake_result"' in result.read_bytes())


def find_results(top: Path) -> list[Result]:
    """Returns the results below a folder, oldest first. A run that has been copied counts once."""
    if not top.is_dir():
        raise InputError(f"{top}: {'not a folder' if top.exists() else 'no such folder'}")
    folders = {path.parent for name in (RESULT_FILE, HISTORY_FILE) for path in top.rglob(name)}
    runs = {folder: _result_in(folder) for folder in sorted(filter(is_run, folders))}
    results = [it for at, it in runs.items() if at == top or not (_was_cut_short(it) and (at / _RESUMED).exists())]
    for path in sorted(top.rglob(f"{FOLDERLESS}/*.json")):
        results.append(result := files.read_result(path))
        if result.verdict == "error":
            result.reason += f"\nthis error stays until the same command runs to its end, or {path} is removed"
    # `doctor` tries commands, and leaves histories with no result.
    results = [result for result in results if result.scheduler or result.name != "doctor"]
    if not results:
        raise InputError(f"{top}: holds no gridquake run")
    distinct = {_identity(result): result for result in results}
    return sorted(distinct.values(), key=lambda result: result.ended_at or 0)


def _identity(result: Result) -> str:
    when = (result.ended_at, result.took_s) if result.ended_at else result.dir
    return repr((result.name, result.case, result.scheduler, result.runtime, result.choices, result.seed, when))


def _result_in(folder: Path) -> Result:
    if (folder / RESULT_FILE).is_file():
        return files.load(folder)
    try:
        result = _judged_again(folder / HISTORY_FILE)
    except InputError as error:
        result = Result(name=folder.resolve().name, verdict="error", reason=str(error))
    # Even a complete history does not show whether the run ended cleanly.
    result.verdict = "inconclusive" if result.verdict == "passed" else result.verdict
    result.reason, result.completed = "; ".join(filter(None, [_NO_RESULT, result.reason])), False
    result.dir = str(folder)
    return result


def _judged_again(path: Path) -> Result:
    # The log readers' patterns are slow to compile, and every suite imports this module.
    from gridquake.logs.files import LogFile

    file = LogFile(path, str(path))
    if not is_header(next(file.numbered_lines(), (0, ""))[1]):
        raise InputError(f"{path}: the history has no header")
    header, events = read_history(file.name, file.texts())
    verdicts = VerdictBuilder(header)
    verdicts.judge.observe_all(events)
    return verdicts.result()
