"""Finds and removes what a killed run has left in the engine. A live run holds a lock, which its death frees."""

import os
import re
import shutil
import socket
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from docker.errors import APIError
from filelock import FileLock, Timeout

from gridquake.runtimes.docker.engine import connect

_OWNER = "gridquake.owner"
_PROJECT = "com.docker.compose.project"
_NAME = re.compile(r"gridquake-[0-9a-f]{8}")


def labels() -> dict[str, str]:
    """Several machines may share an engine, and each can see only its own runs' locks."""
    return {_OWNER: f"{socket.gethostname()}:{_home()}"}


@contextmanager
def live_folder(project: str) -> Iterator[Path]:
    """A folder for the project's files, which marks it as live."""
    # Any thread may end it.
    with FileLock(_home() / f"{project}.lock", timeout=0, thread_local=False):
        (folder := _home() / project).mkdir(exist_ok=True)
        try:
            yield folder
        finally:
            shutil.rmtree(folder)
            (_home() / f"{project}.lock").unlink(missing_ok=True)


def remove_leftovers() -> list[str]:
    """Returns the names of what it has removed."""
    api: Any = connect().api
    removed = []
    ours: dict[str, Any] = {"label": f"{_OWNER}={labels()[_OWNER]}"}
    # Each as its labels, its name, and what removes it. Containers go first, as they hold the rest.
    things: list[tuple[dict[str, str], str, Callable[[], object]]] = []
    for it in api.containers(all=True, filters=ours):
        things.append((it["Labels"], it["Names"][0][1:], partial(api.remove_container, it["Id"], v=True, force=True)))
    for it in api.networks(filters=ours):
        things.append((it["Labels"], it["Name"], partial(api.remove_network, it["Id"])))
    for it in api.volumes(ours)["Volumes"] or ():
        things.append((it["Labels"], it["Name"], partial(api.remove_volume, it["Name"])))
    projects = {its_labels.get(_PROJECT, "") for its_labels, _, _ in things} | {path.stem for path in _home().iterdir()}
    for project in sorted(filter(_NAME.fullmatch, projects)):
        with suppress(Timeout), live_folder(project):
            for its_labels, name, remove in things:
                # Its run may have ended by itself since the list was made.
                with suppress(APIError):
                    if its_labels.get(_PROJECT) == project:
                        remove()
                        removed.append(name)
    return removed


def _home() -> Path:
    (home := Path(tempfile.gettempdir(), f"gridquake-{os.getuid()}")).mkdir(mode=0o700, exist_ok=True)
    return home
