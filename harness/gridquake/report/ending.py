"""Saving results however a command ends: after Ctrl-C, or on a full disk."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from gridquake.history.errors import InputError, looking_at
from gridquake.report import files
from gridquake.runner.interrupts import uninterrupted
from gridquake.runner.run import CutShort
from gridquake.runner.verdict import Result
from gridquake.runtimes.protocol import Progress


def keep(result: Result) -> Result:
    """One that cannot be saved is no pass."""
    try:
        with uninterrupted():
            files.save(result)
    except InputError as error:
        result.fail_for(str(error))
    return result


@contextmanager
def keeping_the_interrupted(save: Callable[[Result], object] = keep) -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        if isinstance(error.__cause__, CutShort):
            save(error.__cause__.result)
        raise


def write_reports(
    out: Path, results: list[Result], progress: Progress, selection: str, stopped_by: BaseException | None = None
) -> Path | None:
    """Returns the index, unless it could not be written. A suite that was stopped is an error until it is run again."""
    from gridquake.report.saved import forget
    from gridquake.report.suite import INDEX_FILE, write_suite

    cause = "it was interrupted" if isinstance(stopped_by, KeyboardInterrupt) else stopped_by
    unfinished = Result(name=f"the suite ({selection})", verdict="error", reason=f"it did not come to its end: {cause}")
    try:
        with uninterrupted():
            with looking_at(out):
                forget(out, unfinished)
            write_suite(out, [*results, unfinished] if stopped_by else results)
    except InputError as error:
        progress(f"the suite's reports were not written: {error}")
        return None
    return out / INDEX_FILE
