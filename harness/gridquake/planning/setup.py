"""Holds the user's choices of what to test and where, and checks the choices against each other."""

import shlex
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gridquake.history.errors import InputError, unknown
from gridquake.history.secrets import learn_secrets
from gridquake.runtimes.protocol import Runtime
from gridquake.runtimes.registry import runtime_named
from gridquake.scenario.findings import KNOWN_FILE, KnownFinding, load_known
from gridquake.scenario.site import SITE_FILE, Site, load_site
from gridquake.scenario.topology import MAX_PACKED_HOSTS
from gridquake.schedulers.folder import Folder, load_folder
from gridquake.schedulers.protocol import Scheduler
from gridquake.schedulers.reference import DEFECTS, VARIANTS
from gridquake.schedulers.registry import adapter_named


@dataclass(frozen=True)
class Setup:
    scheduler: str
    folder: Folder = field(repr=False)
    runtime: str
    defect: str | None = None
    variant: str | None = None
    rough_network: bool = False
    hosts: int | None = None
    seed: int = 0
    # With None, the run saves no files.
    out: Path | None = None
    # By default, these two files are taken from the scheduler's folder.
    site_file: Path | None = None
    known_file: Path | None = None
    # The contents of these two files. `choose` reads each file once, because the file may be a pipe.
    site: Site | None = field(default=None, repr=False, compare=False)
    known: list[KnownFinding] = field(default_factory=list, repr=False, compare=False)
    under_load: bool = False
    keep_failed: bool = False
    # Whether a run's folder also gets the files that cannot be masked.
    keep_cores: bool = False
    shard: str | None = None

    def __post_init__(self) -> None:
        self.learn_secrets()
        for kind, name, known in (("defect", self.defect, DEFECTS), ("variant", self.variant, VARIANTS)):
            if name is not None and self.folder.file.adapter != "reference":
                raise InputError(f"only the reference scheduler has a {kind} to switch on")
            if name is not None and name not in known:
                raise InputError(unknown(kind, name, known))
        if self.defect and self.variant:
            raise InputError("choose a defect or a variant, not both")
        if self.rough_network and self.runtime_type.is_real:
            raise InputError("only the sim runtime has a rough network")
        if self.keep_failed and self.runtime != "docker":
            raise InputError("only a cluster in containers can be kept; choose the docker runtime")
        if self.site_file and self.runtime != "attach":
            raise InputError("a site is for the attach runtime only")
        if self.site and (self.hosts or self.folder.file.adapter == "reference"):
            raise InputError(
                "the attach runtime needs a scheduler that runs on the site, and takes its hosts from there"
            )
        most = _most_hosts(self.folder, self.runtime_type)
        if not 1 <= (1 if self.hosts is None else self.hosts) <= most:
            raise InputError(
                f"the {self.runtime} runtime takes from 1 to {most} hosts of {self.scheduler}, not {self.hosts}"
            )

    @property
    def runtime_type(self) -> type[Runtime]:
        return runtime_named(self.runtime)

    @property
    def adapter(self) -> type[Scheduler]:
        return adapter_named(self.folder.file.adapter)

    def learn_secrets(self) -> None:
        """Makes sure that the values of the folder's secret settings and variables are masked from now on."""
        for _, _, settings in self.folder.file.all_settings():
            learn_secrets(settings)
        for variables in {(*host.environment.items(),) for host in self.folder.topology.hosts.values()}:
            learn_secrets(dict(variables))

    def replay(self, command: list[str], prefix: str = "--") -> str:
        """Returns the command line that makes the same choices."""
        choices = {name: getattr(self, name) for name in ("scheduler", "runtime", "defect", "variant", "hosts", "seed")}
        choices |= {"site": self.site_file, "known": self.known_file}
        options = [f"{prefix}{name}={value}" for name, value in choices.items() if value is not None]
        return shlex.join([*command, *options, *([f"{prefix}rough-network"] if self.rough_network else [])])


def choose(scheduler: str, runtime: str | None, known: list[KnownFinding] | None = None, **choices: Any) -> Setup:
    """Reads the files that the choices name. Give `known` if the accepted findings have been read already."""
    folder = load_folder(scheduler)
    usual = "local" if choices.get("under_load") else "sim"
    runtime = runtime or (usual if adapter_named(folder.file.adapter).boot and not folder.changes_image else "docker")
    runtime_type, hosts = runtime_named(runtime), choices.get("hosts") or 0
    if runtime_type.max_hosts < hosts <= _most_hosts(folder, runtime_type):
        folder = folder.packed(hosts)
    site = _read_site(folder, choices.get("site_file")) if runtime == "attach" else None
    known = _read_known(folder, choices.get("known_file")) if known is None else known
    return Setup(scheduler, folder, runtime, site=site, known=known, **choices)


def _read_site(folder: Folder, given: Path | None) -> Site:
    if not (given or (folder.path / SITE_FILE).exists()):
        raise InputError(
            f"the attach runtime needs a site: name its file, or put {SITE_FILE} in the scheduler's folder"
        )
    site = load_site(given or folder.path / SITE_FILE)
    for daemon in site.restart.keys() - folder.file.daemons.keys():
        site.fail("restart", unknown("daemon", daemon, folder.file.daemons))
    return site


def _read_known(folder: Folder, given: Path | None) -> list[KnownFinding]:
    path = given or folder.path / KNOWN_FILE
    return load_known(path) if given or path.exists() else []


def _most_hosts(folder: Folder, runtime: type[Runtime]) -> int:
    return MAX_PACKED_HOSTS if runtime.can_pack and folder.file.packs else runtime.max_hosts
