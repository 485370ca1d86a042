"""A cluster of containers, started with Compose and driven through the Docker SDK."""

import asyncio
import shutil
import tarfile
import tempfile
import threading
from collections import Counter
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar, TypeVar

from docker.errors import APIError, NotFound
from docker.models.containers import Container

from gridquake.history.events import Aspect
from gridquake.history.primitives import NATURES
from gridquake.history.recorder import Recorder
from gridquake.runtimes.docker.channel import Channel
from gridquake.runtimes.docker.engine import MAX_CONNECTIONS, connect
from gridquake.runtimes.docker.faults import MAKERS
from gridquake.runtimes.docker.faults.maker import Maker
from gridquake.runtimes.docker.observer import Observer
from gridquake.runtimes.docker.project import Project, sidecar_of
from gridquake.runtimes.protocol import Call, Deployment, Fault, HarnessError, Output, Progress, Runtime
from gridquake.runtimes.shell import ShellEnded, Shells, Way
from gridquake.scenario.catalogue import WITNESS_FOLDER, WITNESS_SCRIPT
from gridquake.scenario.faults import NamedFault
from gridquake.scenario.site import Site

T = TypeVar("T")


class DockerRuntime(Runtime):
    max_hosts: ClassVar[int] = 50

    def __init__(self, deployment: Deployment, progress: Progress) -> None:
        super().__init__(deployment, progress)
        self._hosts = list(deployment.topology.hosts)
        self._project = Project(deployment, progress)
        self._threads = ThreadPoolExecutor(MAX_CONNECTIONS)
        self._creating: list[Future[Any]] = []
        self.containers: dict[str, Container] = {}
        self._shells = Shells(lambda host: Way(host, ("docker", "exec", "-i", str(self.containers[host].id), "sh")))
        self.channels: dict[str, Channel] = {}
        self.clocks_ahead_s: Counter[str] = Counter()
        self._makers: dict[int, Maker] = {}
        # An upgrade replaces a host's container, and its logs would go with it.
        self._older_logs = tempfile.TemporaryDirectory(prefix="gridquake-")

    @staticmethod
    def can_make(fault: NamedFault) -> bool:
        return fault.primitive in MAKERS

    @staticmethod
    def sees(site: Site | None) -> tuple[Aspect, ...]:
        return ("witnesses", "processes", "daemons", "resources")

    @staticmethod
    def check_available() -> None:
        connect()

    async def start(self) -> None:
        await self._create(self._project.write)
        # Sidecars first: every name must resolve, and every proxy listen, before a daemon dials.
        self.containers = await self._create(lambda: self._project.up([*map(sidecar_of, self._hosts)]))
        await asyncio.gather(*map(self._prepare, self._hosts))
        self.containers = await self._create(lambda: self._project.up(self._hosts))

    async def _prepare(self, host: str) -> None:
        loop, container = asyncio.get_running_loop(), self.containers[sidecar_of(host)]
        self.channels[host] = channel = await self._create(lambda: Channel(host, container, loop))
        await channel.ask("install", folder=WITNESS_FOLDER, script=WITNESS_SCRIPT.read_text(encoding="utf-8"))
        if "clock" in self.deployment.primitives:
            await channel.ask("install_clock", folder=WITNESS_FOLDER)
        # Only where needed: through a proxy, a refused connection looks like one that was accepted and closed.
        if any(NATURES[primitive].strikes == "connections" for primitive in self.deployment.primitives):
            await self.divert_links(host)

    async def check_hosts(self) -> None:
        await self.in_thread(self._project.check_running)

    async def watch(self, recorder: Recorder, tick_s: float) -> None:
        await Observer(self.channels, recorder).run(self.deployment.daemons, tick_s)

    async def stop(self, logs: Path | None) -> None:
        # An interrupted start may still be making containers.
        await self.in_thread(lambda: wait(self._creating))
        try:
            if logs:
                started = [host for host in self._hosts if host in self.containers]
                await asyncio.gather(*(self.in_thread(self._save_logs, host, logs) for host in started))
                for path in Path(self._older_logs.name).iterdir():
                    shutil.move(path, logs / f"older.{path.name}")
        finally:
            self._older_logs.cleanup()
            await self._shells.close()
            await asyncio.gather(*(self.in_thread(channel.close) for channel in self.channels.values()))
            await self.in_thread(self._project.down)
            self._threads.shutdown(wait=False)

    def ip(self, host: str) -> str:
        (network,) = self.containers[sidecar_of(host)].attrs["NetworkSettings"]["Networks"].values()
        return str(network["IPAddress"])

    def endpoint(self, host: str, port: int) -> str:
        published = self.containers[sidecar_of(host)].ports.get(f"{port}/tcp")
        if not published:
            raise HarnessError(f"the Compose file does not publish port {port} of {host}")
        return f"127.0.0.1:{published[0]['HostPort']}"

    async def execute(self, call: Call) -> Output:
        if call.polls:
            # A new exec costs more processor time than most of what it runs. One that fails gives the cause.
            with suppress(ShellEnded):
                return await self._shells.ask(call.host, call.command_line({}))
        host, argv = call.host, ["sh", "-c", call.script, "sh", *call.arguments]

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

    async def fetch(self, host: str, path: str, into: Path) -> None:
        await self.in_thread(_copy_out, self.containers[host], path, into.joinpath)

    async def boot(self, host: str) -> None:
        await self.in_thread(self.containers[host].wait)
        await self.in_thread(self.containers[host].start)

    async def revive(self, host: str) -> None:
        # To the engine, starting a container that runs is no error.
        await self.in_thread(self.containers[host].start)

    async def tell(self, jobs: Iterable[str]) -> None:
        names = list(jobs)
        await asyncio.gather(*(channel.ask("tell", jobs=names) for channel in self.channels.values()))

    async def inject(self, fault: Fault) -> None:
        await self._maker(fault).inject()

    async def confirm(self, fault: Fault) -> bool:
        return await self._maker(fault).confirm()

    async def heal(self, fault: Fault) -> None:
        await self._maker(fault).heal()

    def _maker(self, fault: Fault) -> Maker:
        return self._makers.setdefault(fault.id, MAKERS[fault.primitive](self, fault))

    async def divert_links(self, host: str) -> None:
        """Sends the host's own connections through Toxiproxy, from now on."""
        routes = self.deployment.topology.routes()
        if destinations := [(self.ip(to), port) for source, to, port in routes if source == host]:
            await self.channels[host].ask("proxy", destinations=destinations)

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
