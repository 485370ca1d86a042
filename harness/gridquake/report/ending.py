"""Saves results however a command ends, even after Ctrl-C or on a full disk."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from gridquake.history.errors import InputError
from gridquake.report import files
from gridquake.runner.interrupts import uninterrupted
from gridquake.runner.run import CutShort
from gridquake.verdicts.result import Result


def keep(result: Result) -> Result:
    """Saves a result. A result that cannot be saved does not count as a pass."""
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
