"""A scheduler's folder: `compose.yaml` for its hosts, and `scheduler.yaml` for everything else."""

from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import get_origin

from gridquake.history.errors import InputError, looking_at, unknown
from gridquake.runtimes.protocol import ImageChanges
from gridquake.scenario.catalogue import TOPOLOGIES
from gridquake.scenario.nodes import Node
from gridquake.scenario.topology import Topology, load_topology
from gridquake.scenario.versions import read_versioned
from gridquake.scenario.yaml_file import decode, fields_of
from gridquake.schedulers.file import TARGET, SchedulerFile
from gridquake.schedulers.registry import adapter_named, installed_folders

SCHEDULER_FILE = "scheduler.yaml"
# Files are merged two levels deep, so a folder can change one command or setting and keep the others.
LAYERED_DEPTH = 2
_COMPOSE_FILE = "compose.yaml"
_COMPOSES_OTHER_NAMES = "compose.yml", "docker-compose.yaml", "docker-compose.yml"
_PACKAGE_KINDS = (".deb", ".rpm")


@dataclass(frozen=True)
class Folder:
    path: Path
    file: SchedulerFile
    topology: Topology
    image: ImageChanges

    @property
    def changes_image(self) -> bool:
        return self.image != ImageChanges()

    def ingredients(self) -> dict[str, str]:
        base = f"{self.image.base.name}/Dockerfile" if isinstance(self.image.base, Path) else self.image.base
        named = {"base image": base, "packages": ", ".join(path.name for path in self.image.packages)}
        settings = {f"setting {name}": value for name, value in self.file.config.items()}
        return {what: value for what, value in named.items() if value} | settings

    def packed(self, agents: int) -> "Folder":
        packs = self.file.packs
        assert packs
        file = replace(self.file, config=self.file.config | packs.config, promises=self.file.promises | packs.promises)
        return replace(self, file=file, topology=self.topology.with_packed_agents(agents, packs))


@cache
def built_in_folders() -> dict[str, Path]:
    files = TOPOLOGIES.glob(f"*/{SCHEDULER_FILE}")
    return dict(sorted((file.parent.name, file.parent) for file in files))


def named_folders() -> dict[str, Path]:
    return installed_folders() | built_in_folders()


def load_folder(name_or_path: str) -> Folder:
    with looking_at(name_or_path):
        layers = _layers(_find(name_or_path, Path()))
    root = layers[0][1]
    for path, changes in layers[1:]:
        _check_changes(path, changes)
        root = changes.over(root, LAYERED_DEPTH)
    file = decode(root, SchedulerFile)
    try:
        adapter = adapter_named(file.adapter)
    except InputError as error:
        file.fail("adapter", str(error))
    adapter.check_file(file)
    for source, key, settings in file.all_settings():
        adapter.check_settings(file, source, key, settings)
    for trait in file.traits.values():
        try:
            adapter.check_options(trait.options)
        except ValueError as error:
            trait.fail("options", str(error))
    with_hosts = [path for path, _ in layers if (path / _COMPOSE_FILE).exists()] or [layers[0][0]]
    topology = load_topology(with_hosts[-1].resolve() / _COMPOSE_FILE)
    _check_roles(file, topology)
    return Folder(layers[-1][0], file, topology, _image_changes(layers, with_hosts[-1]))


def _check_changes(folder: Path, changes: Node) -> None:
    """Refuses mistakes that would test the hosts of the extended folder, or would drop a whole section."""
    for name in () if (folder / _COMPOSE_FILE).exists() else _COMPOSES_OTHER_NAMES:
        if (folder / name).exists():
            raise InputError(f"{folder / name}: the hosts must be in a file called {_COMPOSE_FILE}; rename it")
    sections = {name for name, its in fields_of(SchedulerFile).items() if get_origin(its.wanted) is dict}
    for name, (key, value) in changes.entries().items():
        if name in sections and value.kind == "nothing":
            key.fail(f"`{name}` has no entries; take the line out, or name each entry that is to be taken away")


def _check_roles(file: SchedulerFile, topology: Topology) -> None:
    for daemon in file.daemons.values():
        if not topology.with_role(daemon.role):
            daemon.fail("role", unknown("role", daemon.role, topology.roles()))
    for command in file.commands.values():
        if command.on not in (None, TARGET, *topology.roles()):
            command.fail("on", unknown("role", str(command.on), [*topology.roles(), TARGET]))
    for key, roles in (("local", file.local), ("upgrade_order", file.upgrade_order), ("vital_roles", file.vital_roles)):
        for role in roles if key in file.places else ():
            if not topology.with_role(role):
                file.fail(key, unknown("role", role, topology.roles()), role)


def _find(name_or_path: str, base: Path) -> Path:
    local = base / name_or_path
    path = built_in_folders().get(name_or_path) or installed_folders().get(name_or_path) or local
    if (local / SCHEDULER_FILE).exists() and local.resolve() != path.resolve():
        # A guess could give a passing run on the wrong build.
        raise InputError(
            f"{name_or_path} is both a scheduler's name and a folder here; for the folder, write ./{name_or_path}"
        )
    if path.name == SCHEDULER_FILE and path.is_file():
        return path.parent
    if path.is_dir():
        return path
    looks_like_a_path = "/" in name_or_path or path.exists()
    raise InputError(
        f"{path}: not a folder" if looks_like_a_path else unknown("scheduler", name_or_path, named_folders())
    )


def _layers(path: Path, extended_by: tuple[Path, ...] = ()) -> list[tuple[Path, Node]]:
    """Returns the folders that this folder extends, and then the folder itself. Each comes with its file."""
    root = read_versioned(path / SCHEDULER_FILE)
    if (extends := root.get("extends")).kind == "nothing":
        return [(path, root)]
    name, chain = extends.text(), (*extended_by, path.resolve())
    try:
        with looking_at(name):
            parent = _find(name, path)
    except InputError as error:
        extends.fail(str(error))
    if parent.resolve() in chain:
        extends.fail("these folders extend each other in a circle")
    return [*_layers(parent, chain), (path, root)]


def _image_changes(layers: list[tuple[Path, Node]], with_hosts: Path) -> ImageChanges:
    base: str | Path | None = None
    packages: list[Path] = []
    for path, root in layers:
        given = {key: value for key, (_, value) in root.entries().items() if value.kind != "nothing"}
        # A Dockerfile beside a Compose file belongs to that Compose file, and is not a base image.
        if path != with_hosts and not (path / _COMPOSE_FILE).exists() and (path / "Dockerfile").exists():
            if "image" in given:
                given["image"].fail("give either `image` or a Dockerfile, not both")
            base = path.resolve()
        elif "image" in given:
            base = given["image"].text()
        for entry in given["packages"].items() if "packages" in given else ():
            packages += _packages(path, entry)
    return ImageChanges(base, packages)


def _packages(folder: Path, entry: Node) -> list[Path]:
    """Finds the packages of one entry: a file, a folder of files, or a pattern such as `build/*.deb`."""
    path = folder.resolve() / entry.text()
    try:
        candidates = path.iterdir() if path.is_dir() else path.parent.glob(path.name)
        found = sorted(candidate for candidate in candidates if candidate.suffix in _PACKAGE_KINDS)
    except (OSError, ValueError) as error:
        entry.fail(f"{error!s:.500}")
    if not found:
        entry.fail(f"no {' or '.join(_PACKAGE_KINDS)} file at {path}")
    return found
