"""A stepped clock. The host's programs preload libfaketime from the folder that we share with them."""

import shutil
from pathlib import Path

LIBRARY, OFFSET = "libfaketime.so", "clock"


def install(folder: str) -> None:
    shutil.copy(next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1")), Path(folder, LIBRARY))
    step(folder, 0)


def step(folder: str, ahead_s: int) -> None:
    # A reader must never find half a number.
    (new := Path(folder, f"{OFFSET}.new")).write_text(f"{ahead_s:+}\n", encoding="ascii")
    new.replace(Path(folder, OFFSET))
