"""Turns a plain Compose file into the file for one run. Each service gets a sidecar, and is confined."""

import json
import os
import re
from copy import deepcopy
from functools import cache, lru_cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

from gridquake.history.errors import InputError
from gridquake.runtimes import descriptors
from gridquake.runtimes.docker.confinement import confined, refuse_dangers
from gridquake.runtimes.docker.engine import docker_command, is_on_this_machine, is_podman
from gridquake.runtimes.docker.images import Images, image_id
from gridquake.runtimes.docker.leftovers import labels
from gridquake.runtimes.docker.provisions import Service, mount, provide
from gridquake.runtimes.protocol import Deployment, HarnessError, ImageChanges
from gridquake.scenario.catalogue import PACKAGE, TOPOLOGIES, WITNESS_FOLDER
from gridquake.scenario.topology import Topology

_SIDECAR = Path(__file__).parent.with_name("sidecar")
# These keys move to the sidecar, because the sidecar owns the network namespace.
_NETWORK_KEYS = ("dns", "dns_opt", "dns_search", "domainname", "expose", "extra_hosts", "sysctls")
# A host does not need its own init, because the sidecar's init reaps processes for the whole namespace.
_DROPPED: tuple[str, ...] = (
    "container_name",
    "hostname",
    "init",
    "networks",
    "ports",
    "profiles",
    "pull_policy",
    "restart",
    *_NETWORK_KEYS,
)
# With no grace period, an engine may handle a container's exit twice, and then list the container after its removal.
_DROPPED += ("stop_grace_period",)
_PACK_CAPS = "2g", 8192
_version = cache(version)


class Composition(NamedTuple):
    file: dict[str, Any]
    # Each host as it will be once it is upgraded.
    upgraded: dict[str, Service]
    # A name such as `nightly` may stand for another image a moment later.
    image_ids: dict[str, str | None]


def sidecar_of(host: str) -> str:
    return f"{host}-sidecar"


def compose(deployment: Deployment, images: Images) -> Composition:
    """Returns the Compose file for one run, and builds the images that are missing."""
    topology = deployment.topology
    plain = resolved(topology)
    arguments = {"CLIENT_VERSION": _version("toxiproxy-python")}
    sidecar_image = images.ensure("sidecar", _SIDECAR, _SIDECAR / "Dockerfile", arguments)
    image_name = "-".join(re.findall("[a-z0-9]+", topology.compose_file.parent.name.lower())) or "scheduler"
    services: dict[str, Service] = {}
    upgraded: dict[str, Service] = {}
    # Volumes lose their fixed names, so that no other project shares them.
    volumes = {name: _unnamed(volume) for name, volume in plain.get("volumes", {}).items()}
    volumes |= {_volume_of(name): {} for name in topology.places}
    made: dict[str, str] = {}

    def image_of(source: str | Service, changes: ImageChanges, platform: str | None) -> str:
        if (key := repr((source, changes, platform))) not in made:
            made[key] = images.for_host(image_name, source, changes, platform)
        return made[key]

    for name, host in topology.places.items():
        service = deepcopy(plain["services"][host.service])
        source = service.pop("build", None) or service["image"]
        platform = service.get("platform") or os.environ.get("DOCKER_DEFAULT_PLATFORM")
        # A service with no role, such as a database, is not part of the build under test.
        service["image"] = image_of(source, deployment.image if host.roles else ImageChanges(), platform)
        if topology.packing or deployment.under_load:
            # Each agent or user holds a connection, and Docker 29 starts a container with a limit of 1,024.
            service["ulimits"] = {"nofile": _most_descriptors(sidecar_image)} | service.get("ulimits", {})
        if topology.packing and name not in topology.hosts:
            service["command"] = [word.replace("$", "$$") for word in topology.packing.command]
            service["mem_limit"], service["pids_limit"] = _PACK_CAPS
        sidecar = services[sidecar_of(name)] = _sidecar(name, host.hostname, service, sidecar_image)
        hosted = services[name] = upgraded[name] = _hosted(deployment, name, service)
        volumes |= provide(deployment, name, hosted, sidecar)
        if (older := deployment.older) and host.roles:
            image = image_of(source, ImageChanges(older.image), platform) if older.image else hosted["image"]
            environment = hosted["environment"] | _escaped(older.environment)
            services[name] = hosted | {"image": image, "environment": environment}
    networks: dict[str, Service] = {"default": {}}
    for thing in (*services.values(), *upgraded.values(), *volumes.values(), *networks.values()):
        if not thing.get("external"):
            thing["labels"] = thing.get("labels", {}) | labels()
    file = {"services": services, "volumes": volumes, "networks": networks}
    file |= {
        key: {name: _unnamed(it) for name, it in plain[key].items()} for key in plain.keys() & {"configs", "secrets"}
    }
    return Composition(file, upgraded, {image: image_id(image) for image in made.values()})


def resolved(topology: Topology) -> Service:
    """Returns the user's own file, as Compose reads it."""
    variables = {"GRIDQUAKE_PACKAGE": str(PACKAGE), "GRIDQUAKE_TOPOLOGIES": str(TOPOLOGIES)}
    variables |= {"GRPCIO_VERSION": _version("grpcio"), "MSGSPEC_VERSION": _version("msgspec")}
    variables["COMPOSE_PROFILES"] = "backup"
    variables["GRIDQUAKE_AGENTS"] = " ".join(topology.hosts[host].hostname for host in topology.with_role("agent"))
    environment = {**os.environ, **variables, "PYTEST_CURRENT_TEST": ""}
    file = topology.compose_file
    stamps = frozenset((path.name, path.stat().st_mtime_ns) for path in file.parent.iterdir() if path.is_file())
    read = _config.__wrapped__ if _names_other_files(file) else _config
    plain: Service = json.loads(read(file, frozenset(environment.items()), stamps))
    refuse_dangers(file, plain)
    return plain


def is_self_contained(topology: Topology) -> bool:
    """Tells whether the hosts read nothing but their images and their Compose file."""
    if _names_other_files(topology.compose_file):
        return False
    plain = resolved(topology)
    mounts = (mount for service in plain["services"].values() for mount in service.get("volumes", ()))
    outside = (it.get("external") or it.get("driver_opts") for it in plain.get("volumes", {}).values())
    return not (any(mount["type"] == "bind" for mount in mounts) or any(outside))


def _names_other_files(file: Path) -> bool:
    return bool(re.search(r"\b(env_file|extends|include|configs|secrets)\W*:", file.read_text(encoding="utf-8-sig")))


@lru_cache(8)
def _config(file: Path, environment: frozenset[tuple[str, str]], _stamps_of_files: object) -> str:
    try:
        return docker_command("compose", "-f", str(file), "config", "--format=json", environment=dict(environment))
    except HarnessError as error:
        raise InputError(f"{file}: {error}") from None


@cache
def _most_descriptors(image: str) -> int:
    """Asks a container, because a rootless engine refuses to start one with more than its own hard limit."""
    hard = docker_command("run", "--rm", "--network=none", image, "sh", "-c", "ulimit -Hn")
    return min(int(hard), descriptors.ENOUGH)


def _hosted(deployment: Deployment, name: str, service: Service) -> Service:
    owner, hosts = f"service:{sidecar_of(name)}", deployment.topology.places
    return confined({key: value for key, value in service.items() if key not in _DROPPED}) | {
        "network_mode": owner,
        "pid": owner,
        "environment": service.get("environment", {}) | _escaped(deployment.environments[name]),
        "volumes": [*service.get("volumes", []), mount(_volume_of(name), WITNESS_FOLDER)],
        "depends_on": {other: how for other, how in service.get("depends_on", {}).items() if other in hosts},
    }


def _sidecar(host: str, hostname: str, service: Service, image: str) -> Service:
    ports = service.get("ports", []) if is_on_this_machine() else []
    return confined({"mem_limit": "256m", "pids_limit": 256}) | {
        "image": image,
        "init": True,
        "hostname": hostname,
        "networks": {"default": {"aliases": list(dict.fromkeys([host, hostname]))}},
        "ports": [f"127.0.0.1::{port['target']}/{port.get('protocol', 'tcp')}" for port in ports],
        # Unknown names fail here, quickly, and are not forwarded. Podman would lose its own name service by it.
        "dns": [] if is_podman() else ["127.0.0.1"],
        "dns_opt": ["timeout:1", "attempts:1"],
        "cap_drop": ["ALL"],
        "cap_add": ["NET_ADMIN", "KILL"],
        "security_opt": ["no-new-privileges"],
        "volumes": [mount(_volume_of(host), WITNESS_FOLDER)],
        **{key: service[key] for key in _NETWORK_KEYS if key in service},
        # With early demux, a reply to Toxiproxy can go to a daemon's old socket on the same port, and the proxy hangs.
        "sysctls": {"net.ipv4.ip_early_demux": "0", **service.get("sysctls", {})},
    }


def _escaped(environment: dict[str, str]) -> dict[str, str]:
    """Doubles each `$`, which Compose would otherwise take for the start of a variable."""
    return {key: value.replace("$", "$$") for key, value in environment.items()}


def _volume_of(host: str) -> str:
    return f"{host}-witnesses"


def _unnamed(thing: Service) -> Service:
    return thing if thing.get("external") else {key: value for key, value in thing.items() if key != "name"}
