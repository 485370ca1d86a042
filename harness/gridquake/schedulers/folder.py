"""A scheduler's folder: `compose.yaml` for its hosts, and `scheduler.yaml` for everything else."""

import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from gridquake.history.errors import InputError, unknown
from gridquake.history.events import JobState
from gridquake.history.promises import LIMITS, Promise, with_defaults
from gridquake.runtimes.protocol import HarnessError
from gridquake.scenario.amounts import parse_amount
from gridquake.scenario.catalogue import PACKAGE
from gridquake.scenario.model import Versioned, refuse_newer_format
from gridquake.scenario.topology import Topology, load_topology
from gridquake.scenario.yaml_file import Model, decode, read_nodes

Command = Literal[
    "ready", "setting", "submit", "status",
    "suspend", "continue", "hold", "release", "cancel",
    "drain", "undrain", "shutdown", "start",
]  # fmt: skip


@dataclass(frozen=True)
class Pattern:
    regex: re.Pattern[str]

    @classmethod
    def parse(cls, text: str) -> "Pattern":
        try:
            return cls(re.compile(text, re.MULTILINE))
        except re.error as error:
            raise ValueError(f"not a regular expression: {error}") from None


@dataclass(kw_only=True)
class Daemon(Model):
    role: str
    process: Pattern
    # Shell commands that make it answer a request, run on its own host.
    probes: dict[str, str] = field(default_factory=dict)


@dataclass(kw_only=True)
class OutputRules(Model):
    """How to read what the commands print."""

    # What the scheduler replaces with a job's index in its array.
    index: str
    submitted: Pattern
    job_id: str
    job: Pattern
    states: dict[JobState, Pattern]
    # Tells a failure to reach a daemon from a refusal.
    no_answer: Pattern

    def __post_init__(self) -> None:
        for key, pattern, groups in (
            ("submitted", self.submitted, ["cluster"]),
            ("job", self.job, ["name", "state"]),
        ):
            for group in groups:
                if group not in pattern.regex.groupindex:
                    self.fail(key, f"the pattern needs a group (?P<{group}>...)")


@dataclass(kw_only=True)
class PromiseRule(Model):
    value: str | None = None
    setting: str | None = None
    plus: str | None = None
    basis: str

    def check(self, name: str) -> None:
        if name not in LIMITS:
            self.fail("", unknown("promise", name, LIMITS))
        if (self.value is None) == (self.setting is None):
            self.fail("", "give either `value` or `setting`")
        for key, text in (("value", self.value), ("plus", self.plus)):
            try:
                if text is not None and (key, text) != ("value", "none"):
                    parse_amount(text, LIMITS[name].unit)
            except ValueError as error:
                self.fail(key, str(error))

    async def resolve(self, name: str, read_setting: Callable[[str], Awaitable[str]]) -> Promise:
        if self.value == "none":
            return Promise(None, self.basis)
        extra = parse_amount(self.plus, LIMITS[name].unit) if self.plus else 0
        if self.value is not None:
            return Promise(parse_amount(self.value, LIMITS[name].unit) + extra, self.basis)
        text = await read_setting(str(self.setting))
        try:
            value = parse_amount(text, "count")
        except ValueError:
            raise HarnessError(f"the setting {self.setting} is {text!r}, which is no number") from None
        origin = f"{self.setting} is {value:g}" + (f", plus {self.plus}" if self.plus else "")
        return Promise(value + extra, f"{origin}: {self.basis}")


@dataclass(kw_only=True)
class SchedulerFile(Versioned):
    description: str = ""
    adapter: Literal["command-line", "reference"] = "command-line"
    # A scenario's `config` reaches the daemons as environment variables with this prefix.
    config_prefix: str | None = None
    logs: list[str] = field(default_factory=list)
    capabilities: list[Literal["placement", "dependencies", "no-rerun"]] = field(default_factory=list)
    daemons: dict[str, Daemon]
    commands: dict[Command, str] = field(default_factory=dict)
    output: OutputRules | None = None
    traits: dict[str, list[str]] = field(default_factory=dict)
    sizes: dict[str, int] = field(default_factory=dict)
    promises: dict[str, PromiseRule] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for name, rule in self.promises.items():
            rule.check(name)
        if self.adapter != "command-line":
            return
        if not self.output:
            self.fail("", "the key 'output' is missing")
        reads_settings = any(rule.setting for rule in self.promises.values())
        for command in ["submit", "status", *(["setting"] if reads_settings else [])]:
            if command not in self.commands:
                self.fail("commands", f"the command {command!r} is missing")

    async def resolve_promises(self, read_setting: Callable[[str], Awaitable[str]]) -> dict[str, Promise]:
        return with_defaults({name: await rule.resolve(name, read_setting) for name, rule in self.promises.items()})


@dataclass(frozen=True)
class Folder:
    file: SchedulerFile
    topology: Topology


def built_in_folders() -> dict[str, Path]:
    files = (PACKAGE / "topologies").resolve().glob("*/scheduler.yaml")
    return dict(sorted((file.parent.name, file.parent) for file in files))


def load_folder(name_or_path: str) -> Folder:
    built_in = built_in_folders()
    path = built_in.get(name_or_path, Path(name_or_path))
    if not path.is_dir():
        looks_like_a_path = "/" in name_or_path or path.exists()
        cause = f"{path}: not a folder" if looks_like_a_path else unknown("scheduler", name_or_path, built_in)
        raise InputError(cause)
    root = read_nodes(path / "scheduler.yaml")
    refuse_newer_format(root)
    file, topology = decode(root, SchedulerFile), load_topology(path.resolve() / "compose.yaml")
    for daemon in file.daemons.values():
        if not topology.with_role(daemon.role):
            daemon.fail("role", unknown("role", daemon.role, topology.roles()))
    return Folder(file, topology)
