"""Ctrl-C, SIGTERM and a closed terminal all end a run alike, and none cuts its cleaning up short."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
# A user who insists gets out, and the next run cleans up.
_INSISTING = 3


def interruptible() -> AbstractContextManager[None]:
    """Each raises KeyboardInterrupt."""
    return _handled_by(signal.default_int_handler)


@contextmanager
def uninterrupted() -> Iterator[None]:
    """A signal takes effect afterwards."""
    came: list[int] = []

    def note(number: int, _frame: object) -> None:
        came.append(number)
        if len(came) >= _INSISTING:
            signal.signal(number, signal.SIG_DFL)
            signal.raise_signal(number)

    try:
        with _handled_by(note):
            yield
    finally:
        if came:
            signal.raise_signal(came[0])


@contextmanager
def _handled_by(handler: Callable[..., object]) -> Iterator[None]:
    is_main = threading.current_thread() is threading.main_thread()
    # Such as under nohup.
    heeded = [number for number in _SIGNALS if is_main and signal.getsignal(number) not in (signal.SIG_IGN, None)]
    before = {number: signal.signal(number, handler) for number in heeded}
    try:
        yield
    finally:
        for number, previous in before.items():
            signal.signal(number, previous)
