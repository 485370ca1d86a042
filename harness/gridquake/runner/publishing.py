"""Masks the secrets in a run's files on their way into the run's folder, which CI may publish.

Runtimes and hooks put the hosts' files into a private folder. The files are copied from there when the run ends.
"""

import io
import json
import re
import shutil
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any

import msgspec
from xopen import xopen

from gridquake.history.secrets import mask, may_hold_secrets, without_secrets
from gridquake.runner.run_folder import HISTORY_FILE, new_run_folder
from gridquake.runtimes import scratch

LEFT_OUT_FILE = "left-out.txt"
_LEFT_OUT = """These files were left out, because they are not text and so their secrets cannot be masked.
To keep such files, run again with --keep-cores, or in pytest with --gridquake-keep-cores.

"""
_BLOCK_BYTES, _MOST_KEY_LINES = 2**16, 200
# These bytes begin a core dump, a program, a zip file or a tar file.
_BINARY_START = re.compile(rb"\x7fELF|PK\x03\x04|.{257}ustar[\0 ]", re.DOTALL)
_CONTROL_BYTES = bytes([*range(1, 7), *range(14, 27), *range(28, 32)])
# A tenth of compressed or random bytes are control bytes. In UTF-16 text, half of the bytes are single NULs.
_MOST_CONTROL_SHARE, _MOST_LONE_NUL_SHARE = 0.03, 0.3


class RunFiles:
    """A new run's folder, with the ways to put files into the folder."""

    def __init__(self, out: Path, label: str) -> None:
        self.folder = new_run_folder(out, mask(label))
        self.history = MaskedHistory(self.folder / HISTORY_FILE)
        self._private: Path | None = None
        self._held = ExitStack()

    def private_folder(self) -> Path:
        """Returns the folder in which unmasked files wait. Ask only when there is a file: SIGKILL leaves the folder."""
        self._private = self._private or self._held.enter_context(scratch.live_folder(scratch.new_name()))
        return self._private

    def publish(self, *, keep_cores: bool) -> None:
        """Copies the waiting files into the run's folder, and removes the private folder."""
        with self._held:
            if self._private:
                publish(self._private, self.folder, keep_cores=keep_cores)


def write_masked(path: Path, text: str) -> None:
    path.write_text(mask(text), encoding="utf-8", errors="backslashreplace")


class MaskedHistory(io.BufferedWriter):
    """Writes a history's file with its secrets masked. Write only whole lines; a masked line is still valid JSON."""

    def __init__(self, path: Path) -> None:
        super().__init__(io.FileIO(path, "w"))
        # Searching many lines at once is several times as fast.
        self._unsearched = bytearray()

    def write(self, lines: Any, /) -> int:
        self._unsearched += lines
        if len(self._unsearched) > io.DEFAULT_BUFFER_SIZE:
            self.flush()
        return len(lines)

    def flush(self) -> None:
        lines, self._unsearched = bytes(self._unsearched), bytearray()
        if may_hold_secrets(lines.decode()):
            lines = b"".join(map(_masked_record, lines.splitlines(keepends=True)))
        super().write(lines)
        super().flush()


def publish(private: Path, folder: Path, *, keep_cores: bool) -> None:
    left_out = []
    for source in sorted(filter(Path.is_file, private.rglob("*"))):
        copy = folder / mask(str(source.relative_to(private)))
        copy.parent.mkdir(parents=True, exist_ok=True)
        if _copy_masked(source, copy):
            continue
        if keep_cores:
            shutil.move(source, copy)
        else:
            copy.unlink()
            left_out.append(f"{copy.relative_to(folder)} ({source.stat().st_size:,} bytes)\n")
    if left_out:
        write_masked(folder / LEFT_OUT_FILE, _LEFT_OUT + "".join(left_out))


def _masked_record(line: bytes) -> bytes:
    masked = without_secrets(record := json.loads(line))
    return line if masked == record else msgspec.json.encode(masked) + b"\n"


def _copy_masked(source: Path, copy: Path) -> bool:
    """Copies the file with its secrets masked, and returns whether the whole file was text.

    A compressed file is unpacked, and the copy is packed in the format that its name says.
    """
    with xopen(copy, "wb", threads=0) as packed:
        for block in _text_blocks(source):
            if block is None:
                return False
            packed.write(mask(block.decode(errors="surrogateescape")).encode(errors="surrogateescape"))
    return True


def _text_blocks(path: Path) -> Iterator[bytes | None]:
    """Yields the file's text in blocks. Yields None for a block that is not text, or that cannot be unpacked."""
    try:
        with xopen(path, "rb", threads=0) as unpacked:
            while block := _whole_lines(unpacked):
                yield block if _is_text(block) else None
    except Exception:
        # Each compression library has errors of its own.
        yield None


def _whole_lines(file: IO[bytes]) -> bytes:
    block = file.read(_BLOCK_BYTES) + file.readline(_BLOCK_BYTES)
    # A private key is recognised by its first line, so the whole key must be in one block.
    for _ in range(_MOST_KEY_LINES):
        if block.rfind(b"-----BEGIN") <= block.rfind(b"-----END"):
            break
        block += file.readline(_BLOCK_BYTES)
    return block


def _is_text(block: bytes) -> bool:
    """Returns whether the block is text. A few stray bytes are allowed, and so are runs of NULs.

    A crash or a rotation can leave such runs in a log.
    """
    written = block.replace(b"\0\0", b"")
    controls = len(written) - len(written.translate(None, _CONTROL_BYTES))
    is_mostly_text = controls <= 2 + _MOST_CONTROL_SHARE * len(written)
    has_few_nuls = written.count(0) <= 2 + _MOST_LONE_NUL_SHARE * len(written)
    return is_mostly_text and has_few_nuls and not _BINARY_START.match(block)
