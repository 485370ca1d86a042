"""The files that a run leaves beside its history: `result.json` and `report.html`."""

import os
import re
import sys
from pathlib import Path
from typing import Any

import msgspec

from gridquake.history.errors import InputError, looking_at
from gridquake.history.secrets import masked_settings, without_secrets
from gridquake.report.text import clean
from gridquake.runner.run_folder import PAGE_FILE, RESULT_FILE
from gridquake.scenario.file_names import as_utf8
from gridquake.verdicts.result import FORMAT_VERSION, Result

_SIGNATURE = "<!-- This file was written by gridquake, which may replace it. -->\n"
# An older release wrote no signature. Its pages, JUnit files and summaries are recognised by how they begin.
_UNSIGNED = re.compile(
    r"""<!doctype html>\n.{0,99}content="default-src 'none'; style-src 'sha256-.*?</style>\n<header class="\w+">"""
    r"""|<\?xml version="1.0" encoding="utf-8"\?>\n<testsuites name="gridquake" tests="""
    r"|# gridquake: (\d+ (passed|violated|inconclusive|error|unsupported|accepted)|nothing was run)",
    re.DOTALL,
)


class _Stamp(msgspec.Struct):
    gridquake_result: int


def as_json(value: object) -> str:
    return msgspec.json.format(msgspec.json.encode(_encodable(without_secrets(msgspec.to_builtins(value))))).decode()


def _encodable(value: Any) -> Any:
    if isinstance(value, dict):
        return {_encodable(key): _encodable(its) for key, its in value.items()}
    if isinstance(value, list):
        return [*map(_encodable, value)]
    return as_utf8(value) if isinstance(value, str) else value


def save(result: Result) -> None:
    if not result.dir:
        return
    write_result(Path(result.dir, RESULT_FILE), result)
    try:
        draw(result)
    except Exception as error:
        # The verdict is still valid if its page cannot be drawn.
        print(clean(f"gridquake: {Path(result.dir, PAGE_FILE)} could not be drawn: {error!r}"), file=sys.stderr)


def draw(result: Result, index: Path | None = None) -> None:
    # Import late, because commands that save no run need no templates.
    from gridquake.report.run_page import run_page

    assert result.dir
    write_report(Path(result.dir, PAGE_FILE), run_page(result, Path(result.dir), index))


def load(folder: Path) -> Result:
    """Reads a run's result. `dir` is set to the run's current folder, which may have moved."""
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
        result = msgspec.json.decode(data, type=Result)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path}: damaged result: {error}") from None
    # An older release saved the values of secret settings.
    result.made_with = masked_settings(result.made_with)
    return result


def check_ours(path: Path) -> None:
    """Raises InputError if a file is there that gridquake did not write."""
    with looking_at(path):
        text = path.read_text(encoding="utf-8", errors="replace") if path.is_file() else ""
    if text and _SIGNATURE not in text[-2 * len(_SIGNATURE) :] and not _UNSIGNED.match(text):
        raise InputError(
            f"{path} is not one of gridquake's reports, and would be replaced; move the file, or use another folder"
        )


def write_report(path: Path, text: str) -> None:
    """Writes a page, JUnit file or summary. These names are common, so it refuses to replace a user's own file."""
    check_ours(path)
    write_whole(path, f"{text.rstrip()}\n\n{_SIGNATURE}")


def write_whole(path: Path, text: str) -> None:
    """Writes a file atomically. A reader sees the whole old file or the whole new file, even with several writers."""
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
