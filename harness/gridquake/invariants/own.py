"""A project's own invariants, from its Python files. They judge every run beside the built-in ones."""

import os
import re
import sys
import traceback
from collections.abc import Callable, Iterable
from functools import partial
from importlib.machinery import SourceFileLoader
from importlib.util import module_from_spec, spec_from_loader
from inspect import isabstract, iscoroutinefunction, isgeneratorfunction
from pathlib import Path
from typing import Any, TypeVar, get_args

from gridquake.history.errors import InputError, unknown
from gridquake.history.events import AnyEvent, Aspect, Ended, Event
from gridquake.history.promises import LIMITS
from gridquake.invariants.base import Invariant
from gridquake.invariants.dispatch import Subscriptions
from gridquake.invariants.rules import INVARIANTS
from gridquake.invariants.world import World

T = TypeVar("T")
# The files of a project's own invariants, one on each line. A worker process learns of them from this variable.
FILES_VARIABLE = "GRIDQUAKE_INVARIANT_FILES"
# What the harness reports its own cases as.
_RESERVED = ("expectation", "threshold")
_loaded: list[Path] = []


def load(paths: Iterable[Path]) -> None:
    """Runs each file, once, and registers its invariants here and in the processes that this one starts."""
    for path in paths:
        if (whole := path.resolve()) not in _loaded:
            INVARIANTS.update(_invariants_in(path))
            _loaded.append(whole)
            os.environ[FILES_VARIABLE] = "\n".join(map(str, _loaded))


def _invariants_in(path: Path) -> dict[str, type[Invariant]]:
    if not path.is_file():
        raise InputError(f"{path}: there is no such file of invariants")
    loader = SourceFileLoader(f"gridquake_own_invariants_{len(_loaded)}", str(path.resolve()))
    spec = spec_from_loader(loader.name, loader)
    assert spec
    module = sys.modules[loader.name] = module_from_spec(spec)
    # Last, so that its neighbours can be imported and hide nothing.
    sys.path.append(str(path.resolve().parent))
    try:
        loader.exec_module(module)
    except (Exception, SystemExit) as error:
        raise InputError(_describe(error, path)) from None
    classes = dict.fromkeys(it for it in vars(module).values() if isinstance(it, type) and issubclass(it, Invariant))
    found: dict[str, type[Invariant]] = {}
    for its in classes:
        # One with no name, from which others are made, is only their common part.
        if its.__module__ != module.__name__ or (its.__subclasses__() and "name" not in vars(its)):
            continue
        *earlier, line = _lines_of(its, path) or [1]
        twice = f"it takes the place of the class on line {earlier[0]}; rename one" if earlier else ""
        if mistake := twice or _mistake_in(its, [*INVARIANTS, *_RESERVED, *found]):
            raise InputError(f"{path}:{line}: {its.__name__}: {mistake}")
        found[its.name] = type(its.__name__, (_Guarded, its), {"_file": path})
    if not found:
        raise InputError(f"{path}: it defines no subclass of Invariant")
    return found


def _mistake_in(its: type[Invariant], taken: list[str]) -> str:
    for text in ("name", "promise", "trigger"):
        if not isinstance(getattr(its, text, None), str):
            return f"give it a `{text}`, as a string"
    if not re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", its.name):
        return f"the name {its.name!r} is not lower-case words with hyphens between"
    if its.name in taken:
        return f"the name {its.name!r} is taken"
    if isabstract(its):
        return "give it a method `subscriptions`"
    needs = getattr(its, "needs", None)
    if not (needs and isinstance(needs, tuple | list) and all(isinstance(it, tuple | list) for it in needs)):
        return 'give it `needs`, as a tuple of tuples such as (("commands", "jobs"),)'
    if not isinstance(its.limits, tuple | list):
        return 'give it `limits` as a tuple, such as ("start_time",)'
    named = (("aspect", [it for some in needs for it in some], get_args(Aspect)), ("limit", its.limits, LIMITS))
    wrong = (unknown(kind, str(it), known) for kind, names, known in named for it in names if it not in known)
    return next(wrong, "")


def _lines_of(its: type, path: Path) -> list[int]:
    lines = enumerate(path.read_bytes().splitlines(), 1)
    return [number for number, line in lines if re.match(rb"class %b\b" % its.__name__.encode(), line)]


def _describe(error: BaseException, path: Path) -> str:
    """With the last line of the file that had a part in it."""
    file = str(path.resolve())
    if isinstance(error, SyntaxError) and error.filename == file:
        return f"{path}:{error.lineno}: SyntaxError: {error.msg}"
    lines = [f":{frame.lineno}" for frame in traceback.extract_tb(error.__traceback__) if frame.filename == file]
    return f"{path}{lines[-1] if lines else ''}: {type(error).__name__}: {error}"


class _Guarded(Invariant):
    """Stands in front of a project's class. Its first exception stops it, and the others go on judging."""

    needs_every_job = True
    _file: Path

    def __init__(self, world: World) -> None:
        Invariant.__init__(self, world)
        self.__attempt(super().__init__, world)

    def subscriptions(self) -> Subscriptions:
        return {}

    def more_subscriptions(self) -> Iterable[Subscriptions]:
        own: Any = super()
        guarded = self.__attempt(lambda: list(map(self.__guard, (own.subscriptions(), *own.more_subscriptions()))))
        # After the end it would be too late to fail.
        return [*(guarded or ()), {Ended: lambda _: self.times_triggered()}]

    def deadlines(self) -> Iterable[float]:
        deadlines = super().deadlines
        return self.__attempt(lambda: list(map(float, deadlines()))) or ()

    def times_triggered(self) -> int:
        count = super().times_triggered
        return self.__attempt(lambda: int(count())) or 0

    def suspect(
        self,
        subject: str,
        message: str,
        evidence: Iterable[Event],
        needs: tuple[Aspect, ...],
        overrun_s: float | None = None,
        weight: float | None = None,
    ) -> None:
        """A mistake here would show only at the verdict, or would turn a violation into a doubt."""
        if not (isinstance(subject, str) and isinstance(message, str) and isinstance(needs, tuple | list)):
            raise TypeError('a subject and a message are strings, and `needs` is a tuple, as in ("witnesses",) or ()')
        if wrong := [it for it in needs if it not in get_args(Aspect)]:
            raise ValueError(unknown("aspect", str(wrong[0]), get_args(Aspect)))
        super().suspect(subject, message, evidence, needs, None if overrun_s is None else float(overrun_s), weight)

    def __guard(self, subscriptions: Subscriptions) -> Subscriptions:
        if strange := [kind for kind in subscriptions if kind not in get_args(AnyEvent)]:
            raise TypeError(f"it subscribes to {strange[0]!r}, which is no type of event")
        if any(iscoroutinefunction(it) or isgeneratorfunction(it) for it in subscriptions.values()):
            raise TypeError("a handler that is `async`, or that yields, would never run")
        return {kind: partial(self.__attempt, handler) for kind, handler in subscriptions.items()}

    def __attempt(self, work: Callable[..., T], *arguments: object) -> T | None:
        try:
            return None if self.broken_down else work(*arguments)
        except KeyboardInterrupt:
            raise
        # Such as from `pytest.fail`, which is no Exception.
        except BaseException as error:
            self.broken_down = f"the invariant {self.name} failed: {_describe(error, self._file)}"
            return None
