"""One run's Compose project, from writing its file to removing it. Every method here blocks."""

import json
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from docker.models.containers import Container
from testcontainers.compose import DockerCompose

from gridquake.runtimes import scratch
from gridquake.runtimes.docker.composition import Composition
from gridquake.runtimes.docker.engine import CLIENT_OF, connect, docker_command
from gridquake.runtimes.docker.leftovers import PROJECT, SERVICE, remove_project
from gridquake.runtimes.protocol import HarnessError

# Services may wait for each other's health checks.
_UP_TIMEOUT_S = 300


class _Compose(DockerCompose):
    def _run_command(self, cmd: list[str]) -> None:  # type: ignore[override]
        """Replaces the library's method, which has no time-out and would be cut short by Ctrl-C."""
        # The user's own COMPOSE_PROJECT_NAME would override the `name` in the file.
        own_name = dict.fromkeys(("COMPOSE_PROJECT_NAME", CLIENT_OF), Path(self.context).name)
        docker_command(*cmd[1:], environment=own_name, folder=Path(self.context), timeout_s=_UP_TIMEOUT_S)


class Project:
    def __init__(self, composition: Composition) -> None:
        self.composition = composition
        self.name = scratch.new_name()
        self._services = dict(composition.file["services"])
        self._held = ExitStack()
        self.folder = self._held.enter_context(scratch.live_folder(self.name))

    def upgrade(self, hosts: list[str]) -> dict[str, Container]:
        self._services |= {host: self.composition.upgraded[host] for host in hosts}
        return self.up(hosts, ("--no-deps", "--timeout=0"))

    def up(self, services: list[str], how: tuple[str, ...] = ("--no-recreate",)) -> dict[str, Container]:
        """Starts services. Without `--no-recreate`, Compose would replace the running sidecars on some engines."""
        file = self.folder / "compose.json"
        file.write_text(json.dumps(self.composition.file | {"name": self.name, "services": self._services}), "utf-8")
        _Compose(self.folder, str(file), services=[*how, *services], wait=False, docker_command_path="docker").start()
        return containers_of(self.name)

    def check_running(self) -> None:
        for host, container in containers_of(self.name, status="exited").items():
            # An exit with 0 is fine, because a service may exist only to prepare something.
            if status := container.attrs["State"]["ExitCode"]:
                said = container.logs(tail=5).decode(errors="replace").strip()
                raise HarnessError(f"{host} exited with status {status}: {said}")

    def keep(self) -> None:
        (self.folder / scratch.KEPT).touch()

    def close(self) -> None:
        with self._held:
            if not (self.folder / scratch.KEPT).exists():
                remove_project(self.name)


def containers_of(project: str, **filters: Any) -> dict[str, Container]:
    found = connect().containers.list(all=True, filters={"label": f"{PROJECT}={project}", **filters})
    return {container.labels[SERVICE]: container for container in found}
