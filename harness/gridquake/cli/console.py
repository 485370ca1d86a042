"""Prints the commands' output. Progress goes to stderr, and only a terminal gets colour."""

import os
import re
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from gridquake.report.text import printable

_GREEN, _RED, _YELLOW, _DIM = 32, 31, 33, 2
_COLOURS = {
    **dict.fromkeys(("passed", "caught", "ok"), _GREEN),
    **dict.fromkeys(("violated", "error", "FAILED", "MISSED", "NOT PASSED"), _RED),
    **dict.fromkeys(("inconclusive", "missing"), _YELLOW),
    **dict.fromkeys(("unsupported", "skipped"), _DIM),
}
_HEADING = re.compile(f"({'|'.join(_COLOURS)}) ")
_LONGEST_SILENCE_S = 20
_said = threading.Event()


def show(text: str, as_json: bool) -> None:
    """Prints the text. With `as_json` the text goes to stderr, because stdout is kept for the JSON."""
    stream = sys.stderr if as_json else sys.stdout
    is_coloured = stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    if is_coloured and (heading := _HEADING.match(text)):
        text = f"\x1b[{_COLOURS[heading[1]]}m{heading[1]}\x1b[0m{text[heading.end(1) :]}"
    _said.set()
    # The text is printed in one piece, because several runs may report their progress at once.
    print(f"{text}\n", end="", file=stream, flush=True)


def progress(message: str) -> None:
    # A run must end cleanly even if its output has been closed.
    with suppress(OSError):
        show(printable([message]), as_json=True)


@contextmanager
def signs_of_life() -> Iterator[None]:
    """Prints a line during each long silence, so that a person or CI does not take a long wait for a hang."""
    began, over = time.monotonic(), threading.Event()

    def break_silences() -> None:
        while not over.wait(_LONGEST_SILENCE_S):
            if not _said.is_set():
                progress("still at work, after {} min {} s".format(*divmod(round(time.monotonic() - began), 60)))
            _said.clear()

    threading.Thread(target=break_silences, daemon=True).start()
    try:
        yield
    finally:
        over.set()
