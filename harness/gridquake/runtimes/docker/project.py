"""Turns a plain Compose file into one run's project: each service behind a sidecar, capped and closed in."""

import json
import re
import secrets
import subprocess
from contextlib import ExitStack
from copy import deepcopy
from importlib.metadata import version
from pathlib import Path
from typing import Any

from docker.models.containers import Container
from testcontainers.compose import DockerCompose

from gridquake.runtimes.docker.engine import connect, docker_command
from gridquake.runtimes.docker.images import ensure_image, host_image
from gridquake.runtimes.docker.leftovers import labels, live_folder, remove_leftovers
from gridquake.runtimes.docker.provisions import Service, mount, provide
from gridquake.runtimes.protocol import Deployment, HarnessError, ImageChanges, Progress
from gridquake.scenario.catalogue import PACKAGE, WITNESS_FOLDER

_SIDECAR = Path(__file__).parent.with_name("sidecar")
# These belong to whoever owns the network namespace.
_NETWORK_KEYS = ("dns", "dns_opt", "dns_search", "domainname", "expose", "extra_hosts", "sysctls")
_CAPS = {"mem_limit": "1g", "pids_limit": 2048}
_PACK_CAPS = "2g", 8192


def sidecar_of(host: str) -> str:
    return f"{host}-sidecar"


class Project:
    """All its methods block."""

    def __init__(self, deployment: Deployment, progress: Progress) -> None:
        self._deployment = deployment
        self._progress = progress
        self._name = f"gridquake-{secrets.token_hex(4)}"
        self._folder: Path | None = None
        self._held = ExitStack()
        self._file: dict[str, Any] = {}
        # Each host as it will be once it is upgraded.
        self._upgraded: dict[str, Service] = {}

    def write(self) -> None:
        """Builds the images that are missing, and writes the project's Compose file."""
        topology = self._deployment.topology
        variables = {"GRIDQUAKE_PACKAGE": str(PACKAGE), "GRPCIO_VERSION": version("grpcio")}
        variables |= {"MSGSPEC_VERSION": version("msgspec"), "COMPOSE_PROFILES": "backup"}
        variables["GRIDQUAKE_AGENTS"] = " ".join(topology.hosts[host].hostname for host in topology.with_role("agent"))
        file = str(topology.compose_file)
        plain = json.loads(docker_command("compose", "-f", file, "config", "--format=json", environment=variables))
        arguments = {"CLIENT_VERSION": version("toxiproxy-python")}
        sidecar_image = ensure_image("sidecar", _SIDECAR, _SIDECAR / "Dockerfile", arguments, self._progress)
        image_name = "-".join(re.findall("[a-z0-9]+", topology.compose_file.parent.name.lower())) or "scheduler"
        services: dict[str, Service] = {}
        # Without their names, volumes and networks are this project's alone.
        volumes = {name: _unnamed(volume) for name, volume in plain.get("volumes", {}).items()}
        volumes |= {_volume_of(name): {} for name in topology.places}
        images: dict[str, str] = {}

        def image_of(source: str | Service, changes: ImageChanges) -> str:
            if (key := repr((source, changes))) not in images:
                images[key] = host_image(image_name, source, changes, self._progress)
            return images[key]

        for name, host in topology.places.items():
            service = deepcopy(plain["services"][host.service])
            source = service.pop("build", None) or service["image"]
            # A service with no role, such as a database, is no part of the build under test.
            service["image"] = image_of(source, self._deployment.image if host.roles else ImageChanges())
            if topology.packing and name not in topology.hosts:
                service["command"] = [word.replace("$", "$$") for word in topology.packing.command]
                service["mem_limit"], service["pids_limit"] = _PACK_CAPS
            sidecar = services[sidecar_of(name)] = _sidecar(name, host.hostname, service, sidecar_image)
            hosted = services[name] = self._upgraded[name] = self._hosted(name, service)
            volumes |= provide(self._deployment, name, hosted, sidecar)
            if (older := self._deployment.older) and host.roles:
                image = image_of(source, ImageChanges(older.image)) if older.image else hosted["image"]
                services[name] = hosted | {
                    "image": image,
                    "environment": hosted["environment"] | _escaped(older.environment),
                }
        networks: dict[str, Service] = {"default": {}}
        for thing in (*services.values(), *self._upgraded.values(), *volumes.values(), *networks.values()):
            if not thing.get("external"):
                thing["labels"] = thing.get("labels", {}) | labels()
        self._file = {"name": self._name, "services": services, "volumes": volumes, "networks": networks}
        if removed := remove_leftovers():
            self._progress(f"removed {len(removed)} containers, networks and volumes that killed runs had left")
        self._folder = self._held.enter_context(live_folder(self._name))
        self._save()

    def upgrade(self, hosts: list[str]) -> dict[str, Container]:
        self._file["services"] |= {host: self._upgraded[host] for host in hosts}
        self._save()
        return self.up(hosts)

    def _save(self) -> None:
        assert self._folder
        (self._folder / "compose.json").write_text(json.dumps(self._file), encoding="utf-8")

    def up(self, services: list[str]) -> dict[str, Container]:
        assert self._folder
        try:
            DockerCompose(self._folder, "compose.json", services=services, wait=False).start()
        except subprocess.CalledProcessError as error:
            cause = error.stderr.decode(errors="replace").strip().splitlines()[-1:]
            raise HarnessError(f"Compose could not start the cluster: {''.join(cause)}") from None
        found = connect().containers.list(all=True, filters={"label": f"com.docker.compose.project={self._name}"})
        return {container.labels["com.docker.compose.service"]: container for container in found}

    def check_running(self) -> None:
        filters: dict[str, Any] = {"label": f"com.docker.compose.project={self._name}", "status": "exited"}
        for container in connect().containers.list(all=True, filters=filters):
            # A service may well be there only to prepare something, and then end.
            if status := container.attrs["State"]["ExitCode"]:
                host, said = container.labels["com.docker.compose.service"], container.logs(tail=5)
                raise HarnessError(f"{host} exited with status {status}: {said.decode(errors='replace').strip()}")

    def down(self) -> None:
        if not self._folder:
            return
        with self._held:
            compose = DockerCompose(self._folder, "compose.json")
            try:
                compose.stop()
            except subprocess.CalledProcessError:
                # The engine may still count a removed container among its network's endpoints.
                compose.stop()

    def _hosted(self, name: str, service: Service) -> Service:
        owner = f"service:{sidecar_of(name)}"
        # The sidecar's init reaps for the whole namespace.
        dropped = ("container_name", "hostname", "init", "networks", "ports", "profiles", "restart", *_NETWORK_KEYS)
        hosted = _CAPS | {key: value for key, value in service.items() if key not in dropped}
        hosted.setdefault("memswap_limit", hosted["mem_limit"])
        given = _escaped(self._deployment.environments[name])
        hosts = self._deployment.topology.places
        return hosted | {
            "network_mode": owner,
            "pid": owner,
            "stop_grace_period": "0s",
            "environment": service.get("environment", {}) | given,
            "volumes": [*service.get("volumes", []), mount(_volume_of(name), WITNESS_FOLDER)],
            "depends_on": {other: how for other, how in service.get("depends_on", {}).items() if other in hosts},
        }


def _sidecar(host: str, hostname: str, service: Service, image: str) -> Service:
    return {
        "image": image,
        "init": True,
        "hostname": hostname,
        "networks": {"default": {"aliases": list(dict.fromkeys([host, hostname]))}},
        "ports": [f"127.0.0.1::{port['target']}/{port.get('protocol', 'tcp')}" for port in service.get("ports", [])],
        # Unknown names fail here, quickly, and are not forwarded.
        "dns": ["127.0.0.1"],
        "dns_opt": ["timeout:1", "attempts:1"],
        "cap_drop": ["ALL"],
        "cap_add": ["NET_ADMIN", "KILL"],
        "mem_limit": "256m",
        "pids_limit": 256,
        "stop_grace_period": "0s",
        "volumes": [mount(_volume_of(host), WITNESS_FOLDER)],
        **{key: service[key] for key in _NETWORK_KEYS if key in service},
        # With this on, a reply to Toxiproxy can go to a daemon's old socket on the same port, and the proxy hangs.
        "sysctls": {"net.ipv4.ip_early_demux": "0", **service.get("sysctls", {})},
    }


def _escaped(environment: dict[str, str]) -> dict[str, str]:
    """Compose would take a `$` for one of its own variables."""
    return {key: value.replace("$", "$$") for key, value in environment.items()}


def _volume_of(host: str) -> str:
    return f"{host}-witnesses"


def _unnamed(volume: Service) -> Service:
    return volume if volume.get("external") else {key: value for key, value in volume.items() if key != "name"}
