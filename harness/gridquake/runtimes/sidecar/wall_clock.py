"""Steps the wall clock. The host's programs preload libfaketime from a folder that the sidecar shares with them."""

import shutil
import threading
import time
from collections.abc import Callable
from pathlib import Path

from . import processes

LIBRARY, OFFSET = "libfaketime.so", "clock"
_LOOK_EVERY_S = 0.1


def install(folder: str) -> None:
    shutil.copy(next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1")), Path(folder, LIBRARY))
    step(folder, 0)


def step(folder: str, ahead_s: int) -> None:
    # A reader must never find half a number.
    (new := Path(folder, f"{OFFSET}.new")).write_text(f"{ahead_s:+}\n", encoding="ascii")
    new.replace(Path(folder, OFFSET))


class Readers:
    """Finds out whether a daemon has read the stepped clock.

    A program can load libfaketime and never call it. Each call copies the offset into the library's variables, so
    the new offset is there only in a process that has asked for the time since the step.
    """

    def __init__(self, daemons: Callable[[], list[int]]) -> None:
        self._daemons = daemons
        self._looks: dict[int, Callable[[], bool]] = {}
        self._met: set[int] = set()

    def watch(self, fault: int, folder: str) -> None:
        # Watch only the current daemons. A later daemon copies the offset when it loads the library, which proves
        # nothing.
        pids, file = self._daemons(), Path(folder, OFFSET)
        offset = file.read_bytes()
        copy = offset.strip() + b"\0"
        self._looks[fault] = lambda: any(copy in processes.library_data(pid, LIBRARY) for pid in pids)

        def keep_looking() -> None:
            """Keeps checking during the fault, because the daemon may be killed before the fault is healed."""
            while not self.was_met(fault) and file.read_bytes() == offset:
                time.sleep(_LOOK_EVERY_S)

        threading.Thread(target=keep_looking, daemon=True).start()

    def was_met(self, fault: int) -> bool:
        if fault not in self._met and self._looks[fault]():
            self._met.add(fault)
        return fault in self._met
