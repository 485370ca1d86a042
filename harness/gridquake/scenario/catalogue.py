"""The scenarios and payloads that come with gridquake."""

from dataclasses import dataclass, field, replace
from functools import cache
from math import ceil
from pathlib import Path
from typing import Literal, get_args

from gridquake.scenario.amounts import Duration
from gridquake.scenario.nodes import read_nodes
from gridquake.scenario.yaml_file import Model, decode

PACKAGE = Path(__file__).parent.parent
# A wheel has the data folders inside the package. A checkout has them at its top.
DATA = PACKAGE if (PACKAGE / "topologies").is_dir() else PACKAGE.parent.parent
TOPOLOGIES = (DATA / "topologies").resolve()
WITNESS_SCRIPT = DATA / "faults" / "payloads" / "witness.sh"
# This folder is on every host. It holds the witness script, its log, and a file for each job that must finish.
WITNESS_FOLDER = "/gridquake"
BEAT_S = 0.25

# The ways in which a payload can end, other than with an exit status.
Ending = Literal["kill-runner", "segfault", "out-of-memory", "leave-child", "flood"]


@dataclass(kw_only=True)
class Payload(Model):
    description: str
    waits: Literal["not", "until-told", "stubbornly", "for-ever"] = "not"
    # An exit status, or an `Ending`.
    ending: str = "0"
    # A program to run in place of the witness script. Such a job does not record its own start or exit.
    unwitnessed: list[str] = field(default_factory=list)
    lasts: Duration | None = None

    def lasting(self, seconds: float) -> "Payload":
        return replace(self, waits="not", lasts=Duration(seconds))

    @property
    def is_a_fault(self) -> bool:
        """Returns whether the payload may harm its host, or keep running there after it should have ended."""
        return self.waits == "stubbornly" or self.ending in get_args(Ending)

    def argv(self, job: str, folder: str = WITNESS_FOLDER, beat_s: float = BEAT_S) -> list[str]:
        waits: str = self.waits
        if self.lasts and self.lasts.seconds:
            beats = ceil(self.lasts.seconds / beat_s)
            waits, beat_s = str(beats), round(self.lasts.seconds / beats, 4)
        return self.unwitnessed or [*witness_command(folder), job, waits, self.ending, str(beat_s)]


def witness_command(folder: str = WITNESS_FOLDER) -> list[str]:
    return ["/bin/sh", f"{folder}/witness.sh"]


@cache
def built_in_files(folder: str) -> dict[str, Path]:
    return dict(sorted((path.stem, path) for path in (DATA / folder).resolve().glob("*.yaml")))


@cache
def payloads() -> dict[str, Payload]:
    return {name: decode(read_nodes(path), Payload) for name, path in built_in_files("faults/payloads").items()}


def scenario_files() -> dict[str, Path]:
    return built_in_files("scenarios")
