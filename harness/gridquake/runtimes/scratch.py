"""Private folders for live runs.

A run holds its folder's lock until the run ends or dies. A folder whose lock is free belongs to a dead run.
"""

import os
import re
import secrets
import shutil
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from gridquake.runtimes.protocol import HarnessError

NAME = re.compile(r"gridquake-[0-9a-f]{8}")
# A folder with this file in it outlives its run.
KEPT = "kept"


def home() -> Path:
    (folder := Path(tempfile.gettempdir(), f"gridquake-{os.getuid()}")).mkdir(mode=0o700, exist_ok=True)
    found = folder.lstat()
    if found.st_uid != os.getuid() or not stat.S_ISDIR(found.st_mode) or found.st_mode & 0o077:
        raise HarnessError(f"{folder} is not yours alone; remove it, or set TMPDIR to another folder")
    return folder


def token() -> str:
    """Returns a random token that tells this home from one at the same path on another machine of the same name."""
    with suppress(FileExistsError):
        (home() / "token").symlink_to(secrets.token_hex(8))
    return str((home() / "token").readlink())


def new_name() -> str:
    return f"gridquake-{secrets.token_hex(4)}"


def names() -> set[str]:
    return {path.stem for path in home().iterdir() if NAME.fullmatch(path.stem)}


def kept() -> list[str]:
    """Returns the names of the kept clusters, oldest first."""
    return [mark.parent.name for mark in sorted(home().glob(f"*/{KEPT}"), key=lambda mark: mark.stat().st_mtime)]


@contextmanager
def live_folder(name: str) -> Iterator[Path]:
    """Locks and provides a run's folder. Raises filelock's Timeout if another run holds the lock."""
    folder, lock = home() / name, home() / f"{name}.lock"
    # Any thread may release the lock. A new run waits, because a clean-up may hold the new lock for a moment.
    with FileLock(lock, timeout=0 if folder.exists() else 5, thread_local=False):
        folder.mkdir(exist_ok=True)
        try:
            yield folder
        finally:
            if not (folder / KEPT).exists():
                shutil.rmtree(folder, ignore_errors=True)
            lock.unlink(missing_ok=True)


def of_the_dead(among: set[str]) -> Iterator[Path]:
    """Yields the folders of dead runs. Each folder stays locked until the next is requested, and is then removed."""
    for name in sorted(among):
        with suppress(Timeout), live_folder(name) as folder:
            yield folder
