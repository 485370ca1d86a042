"""What `scheduler.yaml` says."""

import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Literal, get_args

from gridquake.history.events import HostSelector, HostVerb, JobSelector, JobVerb
from gridquake.history.primitives import Primitive
from gridquake.history.promises import Promise, with_defaults
from gridquake.scenario.findings import KnownFinding
from gridquake.scenario.model import Versioned
from gridquake.scenario.topology import Packing
from gridquake.scenario.yaml_file import Model
from gridquake.schedulers.output import OutputRules, Pattern
from gridquake.schedulers.promise_rule import PromiseRule

CommandName = Literal[
    "ready", "setting", "slots", "closed", "submit", "status", "claims", "depend", "cleanup", JobVerb, HostVerb
]
Selector = Literal[JobSelector, HostSelector]
# As a command's `on`: the host that the command is about.
TARGET = "target"


@dataclass(kw_only=True)
class Command(Model):
    shorthand = "run"

    run: str
    # A role, or `target`. By default, the submit host.
    on: str | None = None
    # Whether a command on jobs needs more than their owner's rights. Those on hosts always do.
    admin: bool = False
    # The selectors that it takes. By default only `job`, or `name`.
    by: list[Selector] = field(default_factory=list)
    # Those of them that the scheduler is known to turn down.
    refuses: list[Selector] = field(default_factory=list)
    # Whether the scheduler restarts its daemons to carry out this command on a host.
    restarts: bool = False


@dataclass(kw_only=True)
class Daemon(Model):
    role: str
    process: Pattern
    # Shell commands, run on its own host: those that make it answer a request, and one that prints its version.
    probes: dict[str, str] = field(default_factory=dict)
    version: str | None = None


@dataclass(kw_only=True)
class Trait(Model):
    shorthand = "options"

    options: list[str] = field(default_factory=list)
    # For every host, and for the host that the job names.
    config: dict[str, str] = field(default_factory=dict)
    host_config: dict[str, str] = field(default_factory=dict)
    # In place of the payload's own ending.
    exit_status: int | None = None


@dataclass(kw_only=True)
class Older(Model):
    """The build that an upgrade starts from."""

    shorthand = "image"

    image: str | None = None
    config: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not (self.image or self.config):
            self.fail("", "give the older build's `image`, or the `config` that makes it older")


@dataclass(kw_only=True)
class Packs(Packing):
    # What differs in so large a cluster.
    config: dict[str, str] = field(default_factory=dict)
    promises: dict[str, PromiseRule] = field(default_factory=dict)


@dataclass(kw_only=True)
class SchedulerFile(Versioned):
    description: str = ""
    adapter: str = "command-line"
    extends: str | None = None
    image: str | None = None
    packages: list[str] = field(default_factory=list)
    # Settings reach the daemons as environment variables with this prefix.
    config_prefix: str | None = None
    config: dict[str, str] = field(default_factory=dict)
    timers_sped_up: int = 1
    # The accounts on its hosts that jobs may belong to. With none, all jobs are the image's default user's.
    users: list[str] = field(default_factory=list)
    logs: list[str] = field(default_factory=list)
    # The folder in which the daemons keep their state.
    spool: str | None = None
    # The primitives that cannot be made on it, each with the reason.
    unfit_for: dict[Primitive, str] = field(default_factory=dict)
    older: Older | None = None
    packs: Packs | None = None
    # For each role, the shell command that starts such a host as plain processes.
    local: dict[str, str] = field(default_factory=dict)
    upgrade_order: list[str] = field(default_factory=lambda: ["master", "agent", "submit"])
    evidence: dict[Literal["hang", "crash"], str] = field(default_factory=dict)
    capabilities: list[Literal["placement", "dependencies", "no-rerun", "spanning"]] = field(default_factory=list)
    daemons: dict[str, Daemon] = field(default_factory=dict)
    commands: dict[CommandName, Command] = field(default_factory=dict)
    output: OutputRules | None = None
    traits: dict[str, Trait] = field(default_factory=dict)
    sizes: dict[str, int] = field(default_factory=dict)
    promises: dict[str, PromiseRule] = field(default_factory=dict)
    stock_findings: list[KnownFinding] = field(default_factory=list)

    def __post_init__(self) -> None:
        for name, rule in [*self.promises.items(), *(self.packs.promises.items() if self.packs else ())]:
            rule.check(name)
        if self.spool is not None and not re.fullmatch(r"(/[\w.+-]+)+", self.spool):
            self.fail("spool", "give a folder's absolute path, of letters, digits and `_.+-`")
        if not self.timers_sped_up:
            self.fail("timers_sped_up", "give a number from 1 up")
        configured = self.config or any(trait.config or trait.host_config for trait in self.traits.values())
        if configured and self.config_prefix is None:
            self.fail("config", "settings need a `config_prefix`, to reach the daemons as environment variables")
        for name, command in self.commands.items():
            _check_selectors(name, command)

    @property
    def owners(self) -> list[str]:
        """Whose jobs a made-up workload's are. With no `users`, any names will do."""
        return self.users or ["alice", "bob", "carol"]

    async def resolve_promises(
        self, read_setting: Callable[[str], Awaitable[str]], timers_sped_up: int
    ) -> dict[str, Promise]:
        promises = {name: await rule.resolve(name, read_setting) for name, rule in self.promises.items()}
        return with_defaults(promises, timers_sped_up)


def _check_selectors(name: str, command: Command) -> None:
    on_hosts = name in get_args(HostVerb)
    possible = get_args(HostSelector) if on_hosts else get_args(JobSelector) if name in get_args(JobVerb) else ()
    for key, selectors in (("by", command.by), ("refuses", command.refuses)):
        if wrong := [selector for selector in selectors if selector not in possible]:
            command.fail(key, f"{name} cannot be given by {wrong[0]}")
    if command.on == TARGET and not on_hosts:
        command.fail("on", f"{name} is not about a host, so it has no target")
    command.by = list(dict.fromkeys([*(command.by or possible[:1]), *command.refuses]))
