"""Copies logs and evidence out of containers."""

import shutil
import tarfile
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from docker.errors import NotFound
from docker.models.containers import Container


def save_logs(container: Container, host: str, paths: list[str], folder: Path) -> None:
    (folder / f"{host}.log").write_bytes(container.logs())
    for path in paths:
        copy_out(container, path, lambda name: folder / f"{host}.{name}")


def copy_out(container: Container, path: str, destination: Callable[[str], Path]) -> None:
    """Only plain files, and only by their last names: what a container sends cannot choose where it lands."""
    # A core can be as large as its container's memory.
    with suppress(NotFound), tempfile.TemporaryFile() as archive:
        archive.writelines(container.get_archive(path)[0])
        archive.seek(0)
        with tarfile.open(fileobj=archive) as tar:
            for member in tar:
                if member.isfile() and (file := tar.extractfile(member)):
                    with destination(Path(member.name).name).open("wb") as copy:
                        shutil.copyfileobj(file, copy)
