"""Writes a starting folder, either for a build of a scheduler that gridquake knows or for a new scheduler."""

import json
import os
import shlex
from argparse import Namespace
from pathlib import Path

from gridquake.history.errors import InputError
from gridquake.report.files import as_json
from gridquake.report.text import printable
from gridquake.scenario.findings import KNOWN_FILE, KnownFinding
from gridquake.schedulers.folder import SCHEDULER_FILE, load_folder, named_folders

_STARTER = Path(__file__).with_name("starter")
_EXTENDING = """extends: {parent}

# Uncomment what differs in your build. A Dockerfile in this folder can be used in place of `image`.
# image: my-registry/scheduler:nightly
# packages: build/*.deb
#
# The test cluster has its own config. The config in your image is not used. Put the settings to test here.
# config: {{NAME: value}}
"""
_KNOWN = """# These findings do not fail a run. Reports still show them, and say when a finding no longer occurs.
accepted:
"""


def init(options: Namespace) -> int:
    notes = write_folder(options.folder, options.extends, accept_stock=options.accept_stock)
    notes.append(f"Next: {shlex.join(['gridquake', 'doctor', '--scheduler', os.path.join('.', options.folder)])}")  # noqa: PTH118
    print(as_json({"dir": str(options.folder), "notes": notes}) if options.json else printable(notes))
    return 0


def write_folder(path: Path, extends: str | None, *, accept_stock: bool) -> list[str]:
    """Writes the files, and returns the notes for the user."""
    stock = load_folder(extends).file.stock_findings if extends else []
    if extends:
        parent = extends if extends in named_folders() else os.path.relpath(Path(extends).resolve(), path.resolve())
        files = {SCHEDULER_FILE: _EXTENDING.format(parent=parent if parent.isidentifier() else json.dumps(parent))}
    else:
        files = {file.name: file.read_text(encoding="utf-8") for file in sorted(_STARTER.iterdir())}
    offered = "".join(f"{'' if accept_stock else '# '}{line}\n" for finding in stock for line in _entry(finding))
    files[KNOWN_FILE] = _KNOWN + offered
    if there := [name for name in files if (path / name).exists()]:
        raise InputError(f"{path / there[0]} is already there; nothing was written")
    try:
        path.mkdir(parents=True, exist_ok=True)
        for name, text in files.items():
            (path / name).write_text(text, encoding="utf-8")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    notes = [f"wrote {path / name}" for name in files]
    if extends:
        notes.append(
            f"Your image's own config is not used: put the settings to test under `config` in {SCHEDULER_FILE}."
        )
    if stock:
        fate = "are accepted" if accept_stock else "will fail until you uncomment them"
        notes.append(f"The stock build's {len(stock)} findings are listed in {KNOWN_FILE}, and {fate}.")
    return notes


def _entry(finding: KnownFinding) -> list[str]:
    fields = {"scenario": finding.scenario, "invariant": finding.invariant, "subject": finding.subject}
    fields["reason"] = f"As in the stock build. {finding.reason.strip()}"
    return [f"  {' ' if n else '-'} {key}: {json.dumps(value)}" for n, (key, value) in enumerate(fields.items())]
