"""Makes a run's folder, and names the files in and beside that folder."""

import re
import time
from contextlib import suppress
from itertools import count
from pathlib import Path

from gridquake.history.errors import InputError

HISTORY_FILE = "history.jsonl"
RESULT_FILE, PAGE_FILE = "result.json", "report.html"
# These files lie beside the runs' folders.
INDEX_FILE, JUNIT_FILE, SUMMARY_FILE = "index.html", "junit.xml", "summary.md"


def new_run_folder(out: Path, label: str) -> Path:
    # A Python test's name begins with its file's path.
    stem = "-".join([*re.findall(r"\w+", label.split("::", 1)[-1][:100], re.ASCII), time.strftime("%Y%m%d-%H%M%S")])
    try:
        out.mkdir(parents=True, exist_ok=True)
        for number in count(1):
            with suppress(FileExistsError):
                (folder := out / (stem if number == 1 else f"{stem}-{number}")).mkdir()
                break
    except OSError as error:
        raise InputError(f"{out}: cannot keep results here: {error.strerror}") from None
    return folder
