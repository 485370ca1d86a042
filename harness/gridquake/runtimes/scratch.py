"""Private folders for live runs. A run holds its folder's lock, which its death frees, so the dead can be told."""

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
    """Tells this home from another at the same path, on a machine of the same name."""
    with suppress(FileExistsError):
        (home() / "token").symlink_to(secrets.token_hex(8))
    return str((home() / "token").readlink())


def new_name() -> str:
    return f"gridquake-{secrets.token_hex(4)}"


def names() -> set[str]:
    return {path.stem for path in home().iterdir() if NAME.fullmatch(path.stem)}


def kept() -> list[str]:
    """The oldest first."""
    return [mark.parent.name for mark in sorted(home().glob(f"*/{KEPT}"), key=lambda mark: mark.stat().st_mtime)]


@contextmanager
def live_folder(name: str) -> Iterator[Path]:
    """Raises filelock's Timeout if another has it."""
    folder, lock = home() / name, home() / f"{name}.lock"
    # Any thread may end it. One that is sweeping may have seen a new run's lock just before the run took it.
    with FileLock(lock, timeout=0 if folder.exists() else 5, thread_local=False):
        folder.mkdir(exist_ok=True)
        try:
            yield folder
        finally:
            if not (folder / KEPT).exists():
                shutil.rmtree(folder, ignore_errors=True)
            lock.unlink(missing_ok=True)


def of_the_dead(among: set[str]) -> Iterator[Path]:
    """Each folder is held until the next is asked for, and is then removed."""
    for name in sorted(among):
        with suppress(Timeout), live_folder(name) as folder:
            yield folder
