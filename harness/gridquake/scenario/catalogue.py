"""The scenarios, faults and payloads that come with gridquake."""

from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Literal

from gridquake.history.errors import InputError, unknown
from gridquake.scenario.amounts import Duration
from gridquake.scenario.yaml_file import Model, decode, read_nodes

PACKAGE = Path(__file__).parent.parent
WITNESS_SCRIPT = PACKAGE / "faults" / "payloads" / "witness.sh"
# On every host: the witness script, its log, and a file for each job that has been told to finish.
WITNESS_FOLDER = "/gridquake"
BEAT_S = 0.25

Primitive = Literal["drop", "latency", "stall", "reset", "kill"]
PROXY_PRIMITIVES = ("latency", "stall", "reset")


@dataclass(kw_only=True)
class NamedFault(Model):
    description: str
    primitive: Primitive
    delay: Duration = field(default_factory=Duration)


@dataclass(kw_only=True)
class Payload(Model):
    description: str
    until_told: bool = False
    # An exit status, or `kill-runner`.
    ending: str = "0"
    # A program to run in place of the witness script. It leaves no record of itself.
    unwitnessed: list[str] = field(default_factory=list)

    def argv(self, job: str, folder: str = WITNESS_FOLDER, beat_s: float = BEAT_S) -> list[str]:
        waits = "until-told" if self.until_told else "at-once"
        return self.unwitnessed or [*witness_command(folder), job, waits, self.ending, str(beat_s)]


def witness_command(folder: str = WITNESS_FOLDER) -> list[str]:
    return ["/bin/sh", f"{folder}/witness.sh"]


def _files(folder: str) -> dict[str, Path]:
    return dict(sorted((path.stem, path) for path in (PACKAGE / folder).resolve().glob("*.yaml")))


@cache
def faults() -> dict[str, NamedFault]:
    return {name: decode(read_nodes(path), NamedFault) for name, path in _files("faults").items()}


@cache
def payloads() -> dict[str, Payload]:
    return {name: decode(read_nodes(path), Payload) for name, path in _files("faults/payloads").items()}


def scenario_files() -> dict[str, Path]:
    return _files("scenarios")


def find_scenario_files(name_or_path: str) -> list[Path]:
    """A built-in name, a file, or a folder of files."""
    path = Path(name_or_path)
    if name_or_path in scenario_files():
        return [scenario_files()[name_or_path]]
    if path.is_dir():
        if files := sorted([*path.glob("*.yaml"), *path.glob("*.yml")]):
            return files
        raise InputError(f"{path}: no .yaml files in this folder")
    if path.exists() or path.suffix or len(path.parts) > 1:
        return [path]
    raise InputError(unknown("scenario", name_or_path, scenario_files()))
