"""Lists the files below a folder, and follows links to other folders."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path


def files_below(top: Path, entries_of: Callable[[Path], Iterable[Path]]) -> list[Path]:
    """Returns each folder's files in order, before the files of its subfolders.

    `entries_of` chooses the files and subfolders of one folder. No folder is entered twice, so links may form a loop.
    """
    entered: set[Path] = set()

    def walk(folder: Path) -> Iterator[Path]:
        if (real := folder.resolve()) in entered:
            return
        entered.add(real)
        entries = sorted(entries_of(folder))
        yield from (entry for entry in entries if not entry.is_dir())
        for subfolder in filter(Path.is_dir, entries):
            yield from walk(subfolder)

    return [*walk(top)]
