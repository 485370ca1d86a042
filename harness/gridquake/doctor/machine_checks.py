"""Checks which of the things that gridquake can use are on this machine, and says how to get the others."""

import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from msgspec import Struct

from gridquake.planning.setup import Setup
from gridquake.runtimes.protocol import HarnessError

_LEAST_FREE_BYTES = 2**30
_TOXIPROXY = "https://github.com/Shopify/toxiproxy/releases"


class Check(Struct):
    name: str
    # `missing` means that the thing is absent, but that the chosen scheduler and runtime do not need it.
    status: Literal["ok", "failed", "skipped", "missing"]
    detail: str = ""


def examine_machine(setup: Setup) -> Iterator[Check]:
    for name, needed, (is_there, detail) in (
        ("Docker", setup.runtime == "docker", _docker()),
        ("Toxiproxy", False, _toxiproxy()),
        ("room for results", False, _room(setup.out or Path())),
    ):
        yield Check(name, "ok" if is_there else "failed" if needed else "missing", detail)


def _docker() -> tuple[bool, str]:
    from gridquake.runtimes.docker.engine import describe

    try:
        return True, describe()
    except HarnessError as error:
        return False, str(error)


def _toxiproxy() -> tuple[bool, str]:
    found = shutil.which("toxiproxy-server")
    return bool(
        found
    ), found or f"only `--runtime local` needs Toxiproxy; put `toxiproxy-server` on the path: {_TOXIPROXY}"


def _room(out: Path) -> tuple[bool, str]:
    folder = next(it for it in (out.resolve(), *out.resolve().parents) if it.exists())
    free = shutil.disk_usage(folder).free
    is_enough = free >= _LEAST_FREE_BYTES
    return is_enough, f"{free / 2**30:.1f} GiB free in {folder}" + "; make room, or choose another --out" * (
        not is_enough
    )
