"""The site file, which says how to reach a running cluster and what gridquake may do to that cluster."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Literal

from gridquake.history.errors import unknown
from gridquake.scenario.amounts import Duration, Positive
from gridquake.scenario.names import AbsolutePath, Word
from gridquake.scenario.topology import MAX_PACKED_HOSTS, Host, Topology
from gridquake.scenario.versions import Versioned, read_versioned
from gridquake.scenario.yaml_file import Like, Model, decode

SITE_FILE = "site.yaml"
SUBMIT_HOST = "submit-1"
LEAST_POLL_S = 1
_Destination = Annotated[str, Like(r"[^-\s]\S*", "destination: put any options under `ssh_options`")]


@dataclass(kw_only=True)
class Allowed(Model):
    """The hosts on which gridquake may inject faults or give admin commands."""

    # The hosts on which faults are allowed.
    faults: list[str] = field(default_factory=list)
    # The hosts on which admin commands, such as a drain, are allowed.
    admin: list[str] = field(default_factory=list)


@dataclass(kw_only=True)
class Site(Versioned):
    """A cluster that is already running."""

    # The login host, as you would give it to ssh. Without this key, commands run on this machine.
    ssh: _Destination | None = None
    # More arguments for `ssh`.
    ssh_options: list[str] = field(default_factory=list)
    # Shell code to run before each of the scheduler's commands, such as `module load slurm`.
    prelude: str = ""
    # A folder that the login host and all the agents share.
    shared_folder: AbsolutePath
    # The account to submit jobs under.
    account: Word = ""
    # The partition or queue to submit jobs to.
    partition: Word = ""
    # The longest time that a run, or any of its jobs, may take.
    wall_time: Duration = field(default_factory=lambda: Duration(15 * 60))
    # The shortest pause between two status queries, or between two probes. Give 1s or more.
    poll_every: Duration = field(default_factory=lambda: Duration(10))
    # The largest number of jobs that one run may submit.
    max_jobs: Positive = 20
    # Whether nobody else uses the cluster during a run.
    dedicated: bool = False
    # The names of the master and the agents. Jobs go only to these agents, which scenarios call `agent-1` and so on.
    hosts: dict[Literal["master", "agent"], list[Word]] = field(default_factory=dict)
    # The command by which the login host reaches `hosts`, such as `ssh`. With this key, gridquake also watches the
    # processes on those hosts.
    hop: str = ""
    # The command that runs another command as root.
    sudo: str = "sudo -n"
    # The hosts on which faults and admin commands are allowed. By default, no host allows them.
    allow: Allowed = field(default_factory=Allowed)
    # For each daemon that may be killed, the command that starts it again.
    restart: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        named = [name for names in self.hosts.values() for name in names]
        for key, duration, least_s in (
            ("poll_every", self.poll_every, LEAST_POLL_S),
            ("wall_time", self.wall_time, 60),
        ):
            if duration.seconds < least_s:
                self.fail(key, f"give a duration of {least_s}s or more")
        if not self.ssh and (self.ssh_options or "ssh" in self.places):
            self.fail("ssh", "give the login host; to run commands on this machine, take out `ssh` and `ssh_options`")
        for daemon in (daemon for daemon, command in self.restart.items() if not command.strip()):
            self.fail("restart", f"with no command, {daemon} would stay down once it is killed", daemon)
        for name in (name for name in named if "," in name):
            self.fail("hosts", f"{name} is not one host; write a list, as in [n1, n2]", name)
        if len(named) > MAX_PACKED_HOSTS:
            self.fail("hosts", f"more than the limit of {MAX_PACKED_HOSTS:,} hosts")
        for name, times in Counter(named).most_common(1):
            if times > 1:
                self.fail("hosts", f"{name} is named twice")
        if len(self.hosts.get("master", [])) > 1:
            self.fail("hosts", "name one master")
        for key, names in (("faults", self.allow.faults), ("admin", self.allow.admin)):
            for name in names:
                if name not in named:
                    self.allow.fail(key, f"{unknown('host', name, named)}; name it under `hosts` first", name)
        if self.allow.faults and not self.hop:
            self.allow.fail("faults", "faults need `hop`, the command by which the login host reaches the other hosts")

    @property
    def is_shared(self) -> bool:
        return not self.dedicated

    def topology(self, like: Topology) -> Topology:
        """Returns the site's hosts, with the names that scenarios use and the roles that they have in `like`."""
        hostnames = {SUBMIT_HOST: ("submit", "")}
        hostnames |= {"master": ("master", self.hosts["master"][0])} if self.hosts.get("master") else {}
        hostnames |= {f"agent-{n}": ("agent", name) for n, name in enumerate(self.hosts.get("agent", []), 1)}
        hosts = {}
        for name, (role, hostname) in hostnames.items():
            keeps_queue = any("queue" in like.hosts[other].roles for other in like.with_role(role))
            hosts[name] = Host(name, [role, *(["queue"] if keeps_queue else [])], hostname, name, [], {})
        return Topology(like.compose_file, hosts, [])


def load_site(path: Path) -> Site:
    return decode(read_versioned(path), Site)
