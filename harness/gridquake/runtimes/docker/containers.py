"""A cluster of containers, which is started with Compose and driven through the Docker SDK."""

import asyncio
import shutil
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, TypeVar

from docker.models.containers import Container

from gridquake.history.errors import InputError
from gridquake.runtimes import scratch
from gridquake.runtimes.docker.composition import compose, is_self_contained, resolved, sidecar_of
from gridquake.runtimes.docker.engine import connect, in_daemon_thread, is_on_this_machine, lasting_client
from gridquake.runtimes.docker.images import Images
from gridquake.runtimes.docker.inside import attach, copy_out, run_in, save_logs
from gridquake.runtimes.docker.leftovers import remove_leftovers
from gridquake.runtimes.docker.project import Project
from gridquake.runtimes.docker.relay import relay
from gridquake.runtimes.protocol import Call, Deployment, HarnessError, Output, Progress, Unavailable
from gridquake.runtimes.shell import ShellEnded, Shells, Way
from gridquake.runtimes.watched.channel import Channel
from gridquake.runtimes.watched.runtime import Destination, WatchedRuntime
from gridquake.scenario.catalogue import WITNESS_FOLDER, WITNESS_SCRIPT
from gridquake.scenario.topology import Topology

T = TypeVar("T")
# Each kept cluster holds a network, and an engine has only about thirty networks.
_MOST_KEPT = 4
_COPY_TIMEOUT_S = 90


class Containers(WatchedRuntime):
    max_hosts: ClassVar[int] = 50
    can_pack: ClassVar[bool] = True
    is_slow_to_make: ClassVar[bool] = True

    def __init__(self, deployment: Deployment, progress: Progress) -> None:
        super().__init__(deployment, progress)
        self._topology = deployment.topology
        self._places = list(deployment.topology.places)
        self._progress = progress
        self._images = Images(progress)
        self._project: Project | None = None
        self._creating: list[Future[Any]] = []
        self.containers: dict[str, Container] = {}
        self._shells: dict[str | None, Shells] = {}
        self._relays = ExitStack()
        self.clocks_ahead_s: Counter[str] = Counter()

    @staticmethod
    def check_available() -> None:
        connect()

    @staticmethod
    def check_topology(topology: Topology) -> None:
        # If there is no engine, the start of the cluster reports that.
        with suppress(Unavailable):
            connect()
            resolved(topology)

    @staticmethod
    def may_start_early(topology: Topology) -> bool:
        with suppress(Unavailable, InputError):
            connect()
            return is_self_contained(topology)
        return False

    @property
    def project(self) -> Project:
        assert self._project
        return self._project

    async def start(self) -> None:
        await self._create(self._plan_project)
        # The sidecars start first. Every name must resolve, and every proxy must listen, before a daemon connects.
        self.containers = await self._create(lambda: self.project.up([*map(sidecar_of, self._places)]))
        await asyncio.gather(*map(self._prepare, self._places))
        self.containers = await self._create(lambda: self.project.up(self._places))
        attributes = {place: self.containers[place].attrs for place in self._places}
        self.images = {place: f"{it['Config']['Image']}@{it['Image']}" for place, it in attributes.items()}

    def _plan_project(self) -> None:
        composition = compose(self.deployment, self._images)
        # Another run's leftovers are no reason to fail this one.
        with suppress(HarnessError):
            if removed := remove_leftovers():
                self._progress(f"removed {len(removed)} containers, networks and volumes that killed runs had left")
        self._project = Project(composition)

    async def is_current(self) -> bool:
        now = await self._create(lambda: compose(self.deployment, self._images))
        return bool(self._project) and self.project.composition == now

    async def _prepare(self, place: str) -> None:
        argv, sidecar = ["python3", "-m", "sidecar", "--is-a-container"], self.containers[sidecar_of(place)]
        started = await self._create(lambda: attach(sidecar, argv))
        self.channels[place] = channel = Channel(place, started.stdin, started.output)
        script, packing = WITNESS_SCRIPT.read_text(encoding="utf-8"), self._topology.packing
        variable = packing.host_variable if packing and place not in self._topology.hosts else ""
        await channel.ask("install", folder=WITNESS_FOLDER, script=script, host_variable=variable)
        if "clock" in self.deployment.primitives:
            await channel.ask("install_clock", folder=WITNESS_FOLDER)
        if packing and place in self._topology.with_role("master"):
            ports = [host.port for host in self._topology.hosts.values() if host.port]
            await channel.ask("gather_ports", first=min(ports), last=max(ports), into=packing.master_port)
        # Proxies are used only if needed, because they make a refused connection look accepted and then closed.
        if self._breaks_links:
            await self._divert_links(place)

    async def check_hosts(self) -> None:
        await self.in_thread(self.project.check_running)

    async def keep(self) -> str | None:
        if not self.images:
            return None
        if len(scratch.kept()) >= _MOST_KEPT:
            self._progress(f"{_MOST_KEPT} clusters are kept already, so this one is not; run `gridquake clean`")
            return None
        await asyncio.gather(*(channel.ask("stay") for channel in self.channels.values()))
        self.project.keep()
        return self.project.name

    async def stop(self, logs: Path | None) -> None:
        self._images.give_up()
        # An interrupted start may still be making containers.
        await self.in_thread(lambda: wait(self._creating))
        if logs and (started := [host for host in self._places if host in self.containers]):
            await asyncio.gather(*(self.copy_logs(host, logs) for host in started))
            for path in self.project.folder.glob("older/*"):
                shutil.move(path, logs / f"older.{path.name}")

    async def remove(self) -> None:
        await asyncio.gather(*(shells.close() for shells in self._shells.values()))
        await asyncio.gather(*(self.in_thread(channel.close) for channel in self.channels.values()))
        self._relays.close()
        if self._project:
            await self.in_thread(self._project.close)

    def ip(self, host: str) -> str:
        sidecar = self.containers[sidecar_of(self._topology.place_of(host))]
        (network,) = sidecar.attrs["NetworkSettings"]["Networks"].values()
        return str(network["IPAddress"])

    def endpoint(self, host: str, port: int) -> str:
        sidecar = self.containers[sidecar_of(host)]
        if not is_on_this_machine():
            if not (path := self.project.folder / f"{self._places.index(host)}.{port}").exists():
                argv = self._exec(str(sidecar.id), "python3", "-m", "sidecar.dial", str(port))
                self._relays.enter_context(relay(path, argv))
            return f"unix:{path}"
        published = sidecar.ports.get(f"{port}/tcp")
        if not published:
            raise HarnessError(f"the Compose file does not publish port {port} of {host}")
        return f"127.0.0.1:{published[0]['HostPort']}"

    async def execute(self, call: Call) -> Output:
        host = self._topology.place_of(call.host)
        # A new exec costs more processor time than most commands do, so shells are kept open. If a poll's shell has
        # ended, a new exec finds the cause.
        if call.polls or self.deployment.under_load:
            shells = self._shells.setdefault(call.user, Shells(partial(self._way_to, call.user)))
            try:
                return await shells.ask(host, call.command_line({}))
            except ShellEnded as error:
                if not call.polls:
                    # The command may have taken effect, so it must not be run again.
                    raise ConnectionError(str(error)) from None

        return await self.in_thread(run_in, self.containers[host], host, call)

    def _way_to(self, user: str | None, place: str) -> Way:
        return Way(place, tuple(self._exec(f"--user={user or ''}", str(self.containers[place].id), "sh")))

    def _exec(self, *arguments: str) -> list[str]:
        return lasting_client(self.project.name, "exec", "-i", *arguments)

    async def fetch(self, host: str, path: str, into: Path) -> None:
        await self._copy(copy_out, self.containers[self._topology.place_of(host)], path, into.joinpath)

    async def boot(self, host: str) -> None:
        await self.in_thread(self.containers[host].wait)
        await self.in_thread(self.containers[host].start)

    async def revive(self, host: str) -> None:
        # The engine does not mind a request to start a container that is already running.
        await self.in_thread(self.containers[host].start)

    async def proxies(self, routes: list[tuple[str, str, int]]) -> dict[Channel, list[Destination]]:
        sources = {source for source, _, _ in routes}
        await asyncio.gather(*map(self._divert_links, sources))
        return {self.channels[source]: self._destinations(source, routes) for source in sources}

    async def _divert_links(self, host: str) -> None:
        """Sends the host's own connections through Toxiproxy, from now on."""
        if destinations := self._destinations(host, self._topology.routes()):
            await self.channels[host].ask("proxy", destinations=destinations)

    def _destinations(self, host: str, routes: list[tuple[str, str, int]]) -> list[Destination]:
        return [(self.ip(to), port) for source, to, port in routes if source == host]

    async def upgrade(self, hosts: list[str]) -> None:
        # An upgrade replaces a host's container, and its logs would go with it.
        (older := self.project.folder / "older").mkdir(exist_ok=True)
        await asyncio.gather(*(self.copy_logs(host, older) for host in hosts))
        replaced = await self._create(lambda: self.project.upgrade(hosts))
        self.containers |= {host: replaced[host] for host in hosts}

    async def copy_logs(self, host: str, into: Path) -> None:
        await self._copy(save_logs, self.containers[host], host, self.deployment.log_paths, into)

    async def _copy(self, work: Callable[..., None], *arguments: Any) -> None:
        """Copies files within a time limit, because the SDK's streams have no time-out of their own."""
        try:
            await asyncio.wait_for(self.in_thread(work, *arguments), _COPY_TIMEOUT_S)
        except TimeoutError:
            raise HarnessError(f"the Docker engine did not hand over a host's files in {_COPY_TIMEOUT_S} s") from None

    async def _create(self, work: Callable[[], T]) -> T:
        self._creating.append(future := in_daemon_thread(work))
        return await asyncio.wrap_future(future)

    async def in_thread(self, work: Callable[..., T], *arguments: Any) -> T:
        return await asyncio.wrap_future(in_daemon_thread(partial(work, *arguments)))
