"""Ctrl-C, SIGTERM, a closed terminal and a test's time-out all end a run alike, and none cuts its cleaning up short."""

import asyncio
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import Context
from functools import partial
from typing import Any

Handler = Callable[[int, Any], object]

_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
# A user who insists gets out, and the next run cleans up.
_INSISTING = 3
# A turn that takes this long is stuck, as in an endless loop in a user's own invariant.
_LONGEST_TURN_S = 5
# The last says how to interrupt. Changing the process's own handlers at each step would slow a simulation.
_interrupters: list[Handler] = [signal.default_int_handler]


def interruptible() -> AbstractContextManager[None]:
    """Each raises KeyboardInterrupt."""
    return _handled_by(lambda number, frame: _interrupters[-1](number, frame))


def uninterrupted() -> AbstractContextManager[None]:
    """A signal takes effect afterwards."""
    return _put_off(_handled_by, lambda: None, 0)


def cancelling_first(task: asyncio.Task[Any]) -> AbstractContextManager[None]:
    """For a loop on this thread. An interrupt at just any line could lose some task's turn, and it would never end."""
    cancel = partial(task.get_loop().call_soon, task.cancel, context=Context())
    return _put_off(_interrupted_by, cancel, _LONGEST_TURN_S)


@contextmanager
def _put_off(
    heeding: Callable[[Handler], AbstractContextManager[None]], meanwhile: Callable[[], object], patience_s: int
) -> Iterator[None]:
    came: list[int] = []

    def note(number: int, _frame: object) -> None:
        came.append(number)
        if len(came) >= _INSISTING:
            signal.signal(number, signal.SIG_DFL)
            signal.raise_signal(number)
        meanwhile()

    try:
        with _alarm_put_off(meanwhile, patience_s), heeding(note):
            yield
    finally:
        if came:
            signal.raise_signal(came[0])


@contextmanager
def _alarm_put_off(meanwhile: Callable[[], object], patience_s: int) -> Iterator[None]:
    """pytest-timeout raises from its handler. In a simulated daemon, that would pass for the daemon's own crash."""
    theirs = signal.getsignal(signal.SIGALRM)
    if not (callable(theirs) and _is_main_thread()):
        yield
        return
    raised: list[BaseException] = []

    def ring(number: int, frame: Any) -> None:
        if raised:
            raise raised[0]
        try:
            theirs(number, frame)
        except BaseException as error:
            raised.append(error)
            signal.alarm(patience_s)
            meanwhile()

    signal.signal(signal.SIGALRM, ring)
    try:
        yield
    finally:
        if raised:
            signal.alarm(0)
        signal.signal(signal.SIGALRM, theirs)
        if raised:
            raise raised[0]


@contextmanager
def _interrupted_by(handler: Handler) -> Iterator[None]:
    ours = _interrupters if _is_main_thread() else []
    ours.append(handler)
    try:
        yield
    finally:
        ours.pop()


@contextmanager
def _handled_by(handler: Handler) -> Iterator[None]:
    # Such as under nohup.
    heeded = [it for it in _SIGNALS if _is_main_thread() and signal.getsignal(it) not in (signal.SIG_IGN, None)]
    before = {number: signal.signal(number, handler) for number in heeded}
    try:
        yield
    finally:
        for number, previous in before.items():
            signal.signal(number, previous)


def _is_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()
