"""Makes Ctrl-C, SIGTERM, a closed terminal and a test's time-out all end a run in the same way.

None of these signals interrupts the cleaning up of a run.
"""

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
# After this many signals the process ends at once, and the next run cleans up.
_SIGNALS_TO_FORCE_EXIT = 3
# A turn of the event loop that takes this long is stuck, for example in an endless loop in a user's invariant.
_LONGEST_TURN_S = 5
# The last handler in this list is in force. Changing the process's own handlers at each step would slow a simulation.
_interrupters: list[Handler] = [signal.default_int_handler]


def interruptible() -> AbstractContextManager[None]:
    """Makes each of the three signals raise KeyboardInterrupt within the block."""
    return _handled_by(lambda number, frame: _interrupters[-1](number, frame))


def uninterrupted() -> AbstractContextManager[None]:
    """Delays every signal until the block has ended."""
    return _delayed(_handled_by, lambda: None, 0)


def cancelling_first(task: asyncio.Task[Any]) -> AbstractContextManager[None]:
    """Makes a signal cancel the task first, and take effect afterwards. The task's loop must run on this thread.

    An exception at an arbitrary line could make the loop lose a task, and that task would never end.
    """
    cancel = partial(task.get_loop().call_soon, task.cancel, context=Context())
    return _delayed(_interrupted_by, cancel, _LONGEST_TURN_S)


@contextmanager
def _delayed(
    handling: Callable[[Handler], AbstractContextManager[None]], meanwhile: Callable[[], object], patience_s: int
) -> Iterator[None]:
    received: list[int] = []

    def note(number: int, _frame: object) -> None:
        received.append(number)
        if len(received) >= _SIGNALS_TO_FORCE_EXIT:
            signal.signal(number, signal.SIG_DFL)
            signal.raise_signal(number)
        meanwhile()

    try:
        with _alarm_delayed(meanwhile, patience_s), handling(note):
            yield
    finally:
        if received:
            signal.raise_signal(received[0])


@contextmanager
def _alarm_delayed(meanwhile: Callable[[], object], patience_s: int) -> Iterator[None]:
    """Delays the exception that pytest-timeout raises from its signal handler.

    Inside a simulated daemon, that exception would look like a crash of the daemon.
    """
    previous_handler = signal.getsignal(signal.SIGALRM)
    if not (callable(previous_handler) and _is_main_thread()):
        yield
        return
    raised: list[BaseException] = []

    def on_alarm(number: int, frame: Any) -> None:
        if raised:
            raise raised[0]
        try:
            previous_handler(number, frame)
        except BaseException as error:
            raised.append(error)
            signal.alarm(patience_s)
            meanwhile()

    signal.signal(signal.SIGALRM, on_alarm)
    try:
        yield
    finally:
        if raised:
            signal.alarm(0)
        signal.signal(signal.SIGALRM, previous_handler)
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
    # A signal that is ignored stays ignored, for example under nohup.
    handled = [it for it in _SIGNALS if _is_main_thread() and signal.getsignal(it) not in (signal.SIG_IGN, None)]
    before = {number: signal.signal(number, handler) for number in handled}
    try:
        yield
    finally:
        for number, previous in before.items():
            signal.signal(number, previous)


def _is_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()
