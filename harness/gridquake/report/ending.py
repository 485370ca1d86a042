"""Saving results however a command ends: after Ctrl-C, or on a full disk."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gridquake.history.errors import InputError
from gridquake.report import files
from gridquake.report.standing import THE_SUITE
from gridquake.runner.interrupts import uninterrupted
from gridquake.runner.run import Interrupted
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
def keeping_the_interrupted() -> Iterator[None]:
    try:
        yield
    except Interrupted as interruption:
        keep(interruption.result)
        raise


def stopped_by(error: BaseException) -> Result:
    cause = "it was interrupted" if isinstance(error, KeyboardInterrupt) else str(error)
    return Result(name=THE_SUITE, verdict="error", reason=f"it did not come to its end: {cause}")


def write_reports(out: Path, results: list[Result], progress: Progress) -> Path | None:
    """Returns the index, unless it could not be written."""
    from gridquake.report.suite import INDEX_FILE, write_suite

    try:
        with uninterrupted():
            write_suite(out, results)
    except InputError as error:
        progress(f"the suite's reports were not written: {error}")
        return None
    return out / INDEX_FILE
