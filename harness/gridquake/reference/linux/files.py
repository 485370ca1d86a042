"""The lease and the lock that daemons share through files."""

import asyncio
import fcntl
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

_TRY_EVERY_S = 0.1


class FileLease:
    """A lease whose end is stored as a file's modification time. A renewal is atomic and needs no disk space."""

    def __init__(self, path: Path) -> None:
        self._path = path
        if not path.exists():
            path.touch()
            self.renew(0)

    def renew(self, until: float) -> None:
        os.utime(self._path, (until, until))

    def ends_at(self) -> float:
        return self._path.stat().st_mtime


@asynccontextmanager
async def lock_working_folder() -> AsyncIterator[None]:
    folder = os.open(".", os.O_RDONLY)
    try:
        while True:
            with suppress(BlockingIOError):
                fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            await asyncio.sleep(_TRY_EVERY_S)
        yield
    finally:
        os.close(folder)
