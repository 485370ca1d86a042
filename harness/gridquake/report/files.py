"""The files that a run leaves beside its history: `result.json` and `report.html`."""

import os
import sys
from pathlib import Path

import msgspec

from gridquake.history.errors import InputError
from gridquake.report.text import clean, without_secrets
from gridquake.runner.verdict import FORMAT_VERSION, Result

RESULT_FILE, PAGE_FILE = "result.json", "report.html"


class _Stamp(msgspec.Struct):
    gridquake_result: int


def as_json(value: object) -> str:
    return msgspec.json.format(msgspec.json.encode(without_secrets(msgspec.to_builtins(value)))).decode()


def save(result: Result) -> None:
    if not result.dir:
        return
    write_result(Path(result.dir, RESULT_FILE), result)
    try:
        draw(result)
    except Exception as error:
        # The verdict stands without its page.
        print(clean(f"gridquake: {Path(result.dir, PAGE_FILE)} could not be drawn: {error!r}"), file=sys.stderr)


def draw(result: Result) -> None:
    # Commands that save no run need no templates.
    from gridquake.report.run_page import run_page

    assert result.dir
    write_whole(Path(result.dir, PAGE_FILE), run_page(result, Path(result.dir)))


def load(folder: Path) -> Result:
    """Its `dir` is where it is now, wherever it was made."""
    result = read_result(folder / RESULT_FILE)
    result.dir = str(folder)
    return result


def write_result(path: Path, result: Result) -> None:
    write_whole(path, as_json(result) + "\n")


def read_result(path: Path) -> Result:
    try:
        data = path.read_bytes()
        if (version := msgspec.json.decode(data, type=_Stamp).gridquake_result) > FORMAT_VERSION:
            raise InputError(f"{path}: result format {version} needs a newer gridquake")
        return msgspec.json.decode(data, type=Result)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path}: damaged result: {error}") from None


def write_whole(path: Path, text: str) -> None:
    """A reader finds the old file or the new one, and never a part, whoever else is writing it."""
    draft = path.with_name(f".{path.name}.{os.urandom(6).hex()}")
    try:
        try:
            draft.write_text(text, encoding="utf-8")
            draft.replace(path)
        except BaseException:
            draft.unlink(missing_ok=True)
            raise
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from None
