"""A cluster of containers, started with Compose and driven through the Docker SDK."""

import asyncio
import shutil
import tarfile
import tempfile
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, TypeVar

from docker.errors import APIError, NotFound
from docker.models.containers import Container
from docker.utils.socket import STDOUT, SocketError, frames_iter

from gridquake.runtimes.docker.engine import MAX_CONNECTIONS, connect
from gridquake.runtimes.docker.faults import MAKERS
from gridquake.runtimes.docker.faults.links import CutOff
from gridquake.runtimes.docker.project import Project, sidecar_of
from gridquake.runtimes.protocol import Call, Deployment, Fault, HarnessError, Output, Progress
from gridquake.runtimes.shell import ShellEnded, Shells, Way
from gridquake.runtimes.watched.channel import Channel
from gridquake.runtimes.watched.maker import Maker
from gridquake.runtimes.watched.runtime import Destination, WatchedRuntime
from gridquake.scenario.catalogue import WITNESS_FOLDER, WITNESS_SCRIPT

T = TypeVar("T")


class DockerRuntime(WatchedRuntime):
    max_hosts: ClassVar[int] = 50
    can_pack: ClassVar[bool] = True
    makers = MAKERS

    def __init__(self, deployment: Deployment, progress: Progress) -> None:
        super().__init__(deployment, progress)
        self._topology = deployment.topology
        self._places = list(deployment.topology.places)
        self._project = Project(deployment, progress)
        self._threads = ThreadPoolExecutor(MAX_CONNECTIONS)
        self._creating: list[Future[Any]] = []
        self.containers: dict[str, Container] = {}
        self._shells: dict[str | None, Shells] = {}
        self._streams = ExitStack()
        self.clocks_ahead_s: Counter[str] = Counter()
        # An upgrade replaces a host's container, and its logs would go with it.
        self._older_logs = tempfile.TemporaryDirectory(prefix="gridquake-")

    @staticmethod
    def check_available() -> None:
        connect()

    async def start(self) -> None:
        await self._create(self._project.write)
        # Sidecars first: every name must resolve, and every proxy listen, before a daemon dials.
        self.containers = await self._create(lambda: self._project.up([*map(sidecar_of, self._places)]))
        await asyncio.gather(*map(self._prepare, self._places))
        self.containers = await self._create(lambda: self._project.up(self._places))
        attributes = {place: self.containers[place].attrs for place in self._places}
        self.images = {place: f"{it['Config']['Image']}@{it['Image']}" for place, it in attributes.items()}

    async def _prepare(self, place: str) -> None:
        argv, sidecar = ["python3", "-m", "sidecar", "--is-a-container"], self.containers[sidecar_of(place)]
        started: Any = await self._create(lambda: sidecar.exec_run(argv, stdin=True, socket=True))
        stream = self._streams.enter_context(closing(started.output))
        self.channels[place] = channel = Channel(place, getattr(stream, "_sock", stream), _output_of(stream))
        script, packing = WITNESS_SCRIPT.read_text(encoding="utf-8"), self._topology.packing
        variable = packing.host_variable if packing and place not in self._topology.hosts else ""
        await channel.ask("install", folder=WITNESS_FOLDER, script=script, host_variable=variable)
        if "clock" in self.deployment.primitives:
            await channel.ask("install_clock", folder=WITNESS_FOLDER)
        if packing and place in self._topology.with_role("master"):
            ports = [host.port for host in self._topology.hosts.values() if host.port]
            await channel.ask("gather_ports", first=min(ports), last=max(ports), into=packing.master_port)
        # Only where needed: through a proxy, a refused connection looks like one that was accepted and closed.
        if self._breaks_links:
            await self._divert_links(place)

    async def check_hosts(self) -> None:
        await self.in_thread(self._project.check_running)

    async def stop(self, logs: Path | None) -> None:
        # An interrupted start may still be making containers.
        await self.in_thread(lambda: wait(self._creating))
        try:
            if logs:
                started = [host for host in self._places if host in self.containers]
                await asyncio.gather(*(self.in_thread(self._save_logs, host, logs) for host in started))
                for path in Path(self._older_logs.name).iterdir():
                    shutil.move(path, logs / f"older.{path.name}")
        finally:
            self._older_logs.cleanup()
            await asyncio.gather(*(shells.close() for shells in self._shells.values()))
            await asyncio.gather(*(self.in_thread(channel.close) for channel in self.channels.values()))
            self._streams.close()
            await self.in_thread(self._project.down)
            self._threads.shutdown(wait=False)

    def ip(self, host: str) -> str:
        sidecar = self.containers[sidecar_of(self._topology.place_of(host))]
        (network,) = sidecar.attrs["NetworkSettings"]["Networks"].values()
        return str(network["IPAddress"])

    def endpoint(self, host: str, port: int) -> str:
        published = self.containers[sidecar_of(host)].ports.get(f"{port}/tcp")
        if not published:
            raise HarnessError(f"the Compose file does not publish port {port} of {host}")
        return f"127.0.0.1:{published[0]['HostPort']}"

    async def execute(self, call: Call) -> Output:
        host, argv = self._topology.place_of(call.host), ["sh", "-c", call.script, "sh", *call.arguments]
        # A new exec costs more processor time than most of what it runs. One that fails gives the cause.
        if call.polls or self.deployment.under_load:
            shells = self._shells.setdefault(call.user, Shells(partial(self._way_to, call.user)))
            try:
                return await shells.ask(host, call.command_line({}))
            except ShellEnded as error:
                if not call.polls:
                    # It may have taken effect, so it must not be run again.
                    raise ConnectionError(str(error)) from None

        def run() -> Output:
            try:
                result: Any = self.containers[host].exec_run(
                    argv, environment=dict(call.values), user=call.user or "", demux=True
                )
            except APIError as error:
                if error.status_code == 409:
                    raise ConnectionError(f"{host} is not running") from None
                raise HarnessError(f"the engine could not run a command on {host}: {error}") from None
            stdout, stderr = ((stream or b"").decode(errors="replace") for stream in result.output)
            return Output(result.exit_code, stdout, stderr)

        return await _in_daemon_thread(run)

    def _way_to(self, user: str | None, place: str) -> Way:
        return Way(place, ("docker", "exec", "-i", f"--user={user or ''}", str(self.containers[place].id), "sh"))

    async def fetch(self, host: str, path: str, into: Path) -> None:
        await self.in_thread(_copy_out, self.containers[self._topology.place_of(host)], path, into.joinpath)

    async def boot(self, host: str) -> None:
        await self.in_thread(self.containers[host].wait)
        await self.in_thread(self.containers[host].start)

    async def revive(self, host: str) -> None:
        # To the engine, starting a container that runs is no error.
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

    def _new_maker(self, fault: Fault) -> Maker[Any]:
        if self._topology.hosts[fault.hosts[0]].pack:
            return CutOff(self, fault)
        return super()._new_maker(replace(fault, peers=list(dict.fromkeys(map(self._topology.place_of, fault.peers)))))

    async def upgrade(self, hosts: list[str]) -> None:
        for host in hosts:
            await self.in_thread(self._save_logs, host, Path(self._older_logs.name))
        replaced = await self._create(lambda: self._project.upgrade(hosts))
        self.containers |= {host: replaced[host] for host in hosts}

    def _save_logs(self, host: str, logs: Path) -> None:
        container = self.containers[host]
        (logs / f"{host}.log").write_bytes(container.logs())
        for path in self.deployment.log_paths:
            _copy_out(container, path, lambda name: logs / f"{host}.{name}")

    async def _create(self, work: Callable[[], T]) -> T:
        self._creating.append(future := self._threads.submit(work))
        return await asyncio.wrap_future(future)

    async def in_thread(self, work: Callable[..., T], *arguments: Any) -> T:
        return await asyncio.wrap_future(self._threads.submit(work, *arguments))


def _output_of(stream: Any) -> Iterator[tuple[bytes, bytes]]:
    with suppress(SocketError):
        for number, data in frames_iter(stream, tty=False):  # type: ignore[no-untyped-call]
            yield (data, b"") if number == STDOUT else (b"", data)


async def _in_daemon_thread(work: Callable[[], T]) -> T:
    """The engine may never end the stream of a command that hung, and a pool's thread would keep us from exiting."""
    outcome: Future[T] = Future()
    outcome.set_running_or_notify_cancel()

    def run() -> None:
        try:
            outcome.set_result(work())
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(outcome)


def _copy_out(container: Container, path: str, destination: Callable[[str], Path]) -> None:
    """Only plain files, and only by their last names: what a container sends cannot choose where it lands."""
    # A core can be as large as its container's memory.
    with suppress(NotFound), tempfile.TemporaryFile() as archive:
        archive.writelines(container.get_archive(path)[0])
        archive.seek(0)
        with tarfile.open(fileobj=archive) as tar:
            for member in tar:
                if member.isfile() and (file := tar.extractfile(member)):
                    with destination(Path(member.name).name).open("wb") as copy:
                        shutil.copyfileobj(file, copy)
