"""The keys of `scheduler.yaml`, and the checks of their values."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Annotated, Literal, get_args

from gridquake.history.errors import unknown
from gridquake.history.events import HostSelector, HostVerb, JobSelector, JobVerb
from gridquake.history.primitives import Primitive
from gridquake.history.promises import LIMITS, Promise, with_defaults
from gridquake.scenario.amounts import Positive
from gridquake.scenario.findings import KnownFinding
from gridquake.scenario.names import AbsolutePath, Image, Line, Name, Settings
from gridquake.scenario.patterns import Pattern
from gridquake.scenario.topology import Packing
from gridquake.scenario.versions import Versioned
from gridquake.scenario.yaml_file import Between, Like, Listed, Model
from gridquake.schedulers.output import OutputRules
from gridquake.schedulers.promise_rule import PromiseRule

_Query = Literal["ready", "setting", "slots", "closed", "status", "claims", "preemptions"]
CommandName = Literal[_Query, "submit", "depend", "cleanup", JobVerb, HostVerb]
Selector = Literal[JobSelector, HostSelector]
# A command with `on: target` runs on the host that the command is about.
TARGET = "target"
_Promises = dict[Annotated[str, Listed(tuple(LIMITS))], PromiseRule]
_Prefix = Annotated[str, Like("([A-Za-z_][A-Za-z0-9_]*)?", "start for the name of a variable")]


@dataclass(kw_only=True)
class Command(Model):
    shorthand = "run"

    # A shell script. Values reach it as environment variables.
    run: str
    # Where the command runs: a role, or `target`. The default is the submit host.
    on: str | None = None
    # Whether a command on jobs needs an admin's rights. A command on a host always does.
    admin: bool = False
    # The selectors that the command takes. The default is `job`, or `name` for a command on a host.
    by: list[Selector] = field(default_factory=list)
    # The selectors that the scheduler is known to refuse.
    refuses: list[Selector] = field(default_factory=list)
    # Whether the scheduler restarts its daemons to carry out this command on a host.
    restarts: bool = False


@dataclass(kw_only=True)
class Daemon(Model):
    role: str
    # A pattern that finds the daemon among the command lines of its host.
    process: Pattern
    # Shell commands that make the daemon answer a request. They run on the daemon's host.
    probes: dict[str, str] = field(default_factory=dict)
    # A shell command that prints the daemon's version.
    version: str | None = None


@dataclass(kw_only=True)
class Trait(Model):
    shorthand = "options"

    # Options for `submit`, in the scheduler's own syntax.
    options: list[Line] = field(default_factory=list)
    # Settings for every host.
    config: Settings = field(default_factory=dict)
    # Settings for the host that the job names.
    host_config: Settings = field(default_factory=dict)
    # The job exits with this status, whatever its payload says.
    exit_status: Annotated[int, Between(0, 255)] | None = None


@dataclass(kw_only=True)
class Older(Model):
    """The build that an upgrade starts from."""

    shorthand = "image"

    image: Image | None = None
    config: Settings = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not (self.image or self.config):
            self.fail("", "give the older build's `image`, or the `config` that makes it older")


@dataclass(kw_only=True)
class Packs(Packing):
    # The settings and promises that differ in a cluster of packed hosts.
    config: Settings = field(default_factory=dict)
    promises: _Promises = field(default_factory=dict)


@dataclass(kw_only=True)
class SchedulerFile(Versioned):
    """How to drive a scheduler, and what it promises."""

    description: str = ""
    # `command-line`, or the name of an adapter that an installed package offers.
    adapter: str = "command-line"
    # The built-in name or the folder that this file changes. An entry with no value removes the inherited entry.
    extends: str | None = None
    # The image on which the hosts are built.
    image: Image | None = None
    # `.deb` or `.rpm` files to install over the image: files, folders or patterns.
    packages: list[str] = field(default_factory=list)
    # Settings reach the daemons as environment variables with this prefix.
    config_prefix: _Prefix | None = None
    config: Settings = field(default_factory=dict)
    # The default durations of promises are divided by this.
    timers_sped_up: Positive = 1
    # The accounts that jobs may belong to. If there are none, every job belongs to the image's default user.
    users: list[Name] = field(default_factory=list)
    # Files and folders to copy from each host into the run's folder.
    logs: list[str] = field(default_factory=list)
    # The folder in which the daemons keep their state.
    spool: AbsolutePath | None = None
    # The fault primitives that cannot be used with this scheduler, each with the reason.
    unfit_for: dict[Primitive, str] = field(default_factory=dict)
    older: Older | None = None
    packs: Packs | None = None
    # For each role, the shell command that starts such a host as plain processes.
    local: dict[str, str] = field(default_factory=dict)
    upgrade_order: list[str] = field(default_factory=lambda: ["master", "agent", "submit"])
    # The roles, besides `master` and `queue`, without which the scheduler cannot work. A database is an example.
    vital_roles: list[str] = field(default_factory=list)
    # Shell commands that collect evidence, with `DAEMON`, `PID` and `OUT`.
    evidence: dict[Literal["hang", "crash"], str] = field(default_factory=dict)
    # The optional features that the `submit` command supports.
    capabilities: list[Literal["placement", "dependencies", "no-rerun", "spanning"]] = field(default_factory=list)
    daemons: dict[Name, Daemon] = field(default_factory=dict)
    commands: dict[CommandName, Command] = field(default_factory=dict)
    output: OutputRules | None = None
    traits: dict[Name, Trait] = field(default_factory=dict)
    # What `size.slots` and the like stand for in scenarios.
    sizes: dict[Name, Positive] = field(default_factory=dict)
    promises: _Promises = field(default_factory=dict)
    # The known findings of the stock build. They label violations, here and in folders that extend this one.
    stock_findings: list[KnownFinding] = field(default_factory=list)

    def __post_init__(self) -> None:
        for owner in (self, self.packs) if self.packs else (self,):
            for name, rule in owner.promises.items():
                if name not in LIMITS:
                    owner.fail("promises", unknown("promise", name, LIMITS), name)
                rule.check(name)
        self.spool = self.spool and self.spool.rstrip("/")
        for source, key, _ in self.all_settings() if self.config_prefix is None else ():
            source.fail(key, "settings need a `config_prefix`, to reach the daemons as environment variables")
        for name, command in self.commands.items():
            _check_selectors(name, command)

    def all_settings(self) -> list[tuple[Model, str, dict[str, str]]]:
        """Returns each group of settings, with the model and the key under which it is written."""
        sources = (self, self.older, self.packs, *self.traits.values())
        found = [(source, "config", source.config) for source in sources if source]
        return [it for it in (*found, *((it, "host_config", it.host_config) for it in self.traits.values())) if it[2]]

    def variables(self, settings: dict[str, str]) -> dict[str, str]:
        return {f"{self.config_prefix}{name.upper()}": value.strip() for name, value in settings.items()}

    @property
    def owners(self) -> list[str]:
        """Returns the users of a generated workload. If the file lists no `users`, any names will do."""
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
