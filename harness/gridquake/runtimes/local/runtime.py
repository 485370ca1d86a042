"""A cluster in which each host is a tree of processes under a sidecar.

The sidecar ends the host's processes when the harness disconnects or dies.
"""

import asyncio
import os
import secrets
import shlex
import shutil
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import ClassVar

from gridquake.runtimes import scratch
from gridquake.runtimes.local.addresses import Addresses
from gridquake.runtimes.protocol import Call, CannotMake, Deployment, HarnessError, Output, Progress, Unavailable
from gridquake.runtimes.shell import Shells, Way
from gridquake.runtimes.watched.channel import Channel
from gridquake.runtimes.watched.makers import MAKERS
from gridquake.runtimes.watched.runtime import Destination, WatchedRuntime
from gridquake.scenario.catalogue import WITNESS_SCRIPT, Payload
from gridquake.scenario.faults import NamedFault

_TOXIPROXY = "toxiproxy-server"
_POLL_S, _END_TIMEOUT_S = 0.05, 30


class LocalRuntime(WatchedRuntime):
    max_hosts: ClassVar[int] = 50
    is_confined: ClassVar[bool] = False
    makers = MAKERS

    def __init__(self, deployment: Deployment, progress: Progress) -> None:
        super().__init__(deployment, progress)
        self.secret = secrets.token_hex(16)
        self._topology = deployment.topology
        self._folder: Path | None = None
        self._held = ExitStack()
        self._sidecars: list[tuple[subprocess.Popen[bytes], Channel]] = []
        self._links: Channel | None = None
        self._shells = Shells(self._way_to)

    @classmethod
    def can_make(cls, fault: NamedFault) -> bool:
        return super().can_make(fault) and (fault.nature.strikes != "connections" or bool(shutil.which(_TOXIPROXY)))

    @staticmethod
    def check_available() -> None:
        if sys.platform != "linux":
            raise Unavailable("the local runtime needs Linux; use --runtime docker")

    async def start(self) -> None:
        self.check_available()
        self._addresses = Addresses(self._topology)
        self._held.callback(self._addresses.release)
        self._folder = self._held.enter_context(scratch.live_folder(scratch.new_name()))
        self._witnesses = self._folder / "witnesses"
        for folder in (self._witnesses, *(self._home(host) / "tmp" for host in self._topology.hosts)):
            folder.mkdir(parents=True, exist_ok=True)
        (self._witnesses / "by-ancestor").touch()
        if self._breaks_links:
            self._links, of = self._new_sidecar("the links")[1], self._addresses.of
            links = [(of(to, source), of(to), port) for source, to, port in self._topology.routes()]
            await self._links.ask("proxy", program=_TOXIPROXY, api_address=self._addresses.spare, links=links)
        await asyncio.gather(*map(self._prepare, self._topology.hosts))
        await asyncio.gather(*map(self.revive, self._topology.hosts))

    async def _prepare(self, host: str) -> None:
        process, self.channels[host] = self._new_sidecar(host)
        script, log_name = WITNESS_SCRIPT.read_text(encoding="utf-8"), f"{process.pid}.log"
        await self.channels[host].ask("install", folder=str(self._witnesses), script=script, log_name=log_name)

    def _new_sidecar(self, name: str) -> tuple["subprocess.Popen[bytes]", Channel]:
        ours, its = socket.socketpair()
        with its:
            argv = [sys.executable, "-P", "-m", "gridquake.runtimes.sidecar", str(self._folder)]
            # Use a new session, so that Ctrl-C does not reach the sidecar and we can end it in good order.
            process = subprocess.Popen(
                argv, stdin=its.fileno(), stdout=its.fileno(), stderr=subprocess.PIPE, start_new_session=True
            )
        self._sidecars.append((process, Channel(name, ours, _output_of(process, ours))))
        return self._sidecars[-1]

    async def revive(self, host: str) -> None:
        roles = self._topology.hosts[host].runs_as
        commands = self.deployment.local_commands
        if command := next((commands[role] for role in roles if role in commands), None):
            places = {"folder": str(self._home(host)), "log": str(self._log(host))}
            environment = {**os.environ, **self._environment(host)}
            await self.channels[host].ask("start", command=command, environment=environment, **places)

    async def boot(self, host: str) -> None:
        while await self.channels[host].ask("status") is None:
            await asyncio.sleep(_POLL_S)
        await self.revive(host)

    async def check_hosts(self) -> None:
        for host, channel in self.channels.items():
            if status := await channel.ask("status"):
                said = self._log(host).read_text(encoding="utf-8", errors="replace").splitlines()[-5:]
                raise HarnessError("\n".join([f"{host} exited with status {status}:", *said]))

    async def copy_logs(self, host: str, into: Path) -> None:
        shutil.copyfile(self._log(host), into / f"{host}.log")

    async def stop(self, logs: Path | None) -> None:
        with self._held:
            try:
                if self._folder and logs:
                    for log in self._folder.glob("*.log"):
                        shutil.copyfile(log, logs / log.name)
            finally:
                await self._shells.close()
                await asyncio.gather(*(asyncio.to_thread(_hang_up, *sidecar) for sidecar in self._sidecars))

    def ip(self, host: str) -> str:
        return self._addresses.of(host)

    def endpoint(self, host: str, port: int) -> str:
        return f"{self.ip(host)}:{port}"

    def argv(self, payload: Payload, job: str) -> list[str]:
        return payload.argv(job, str(self._witnesses))

    async def execute(self, call: Call) -> Output:
        return await self._shells.ask(call.host, call.command_line({}))

    async def proxies(self, routes: list[tuple[str, str, int]]) -> dict[Channel, list[Destination]]:
        if not self._links:
            raise CannotMake("in the local runtime, a fault of connections must be named in the mark, as `faults`")
        return {self._links: [(self._addresses.of(to, source), port) for source, to, port in routes]}

    def _way_to(self, host: str) -> Way:
        # Do not pass the variables as arguments, because every user of the machine can read arguments.
        exports = (f"{name}={value}" for name, value in self._environment(host).items() if name.isidentifier())
        return Way(host, ("sh",), f"{shlex.join(['cd', str(self._home(host))])} && {shlex.join(['export', *exports])}")

    def _environment(self, host: str) -> dict[str, str]:
        hosts = self._topology.hosts
        proxied = {to for source, to, _ in self._topology.routes() if source == host and self._links}
        dialled = {name: self._addresses.of(name, host if name in proxied else None) for name in hosts}
        directory = [
            f"{known_as}={to}" for name, to in dialled.items() for known_as in (hosts[name].hostname, self.ip(name))
        ]
        return {
            **hosts[host].environment,
            **self.deployment.environments[host],
            "GRIDQUAKE_HOST": hosts[host].hostname,
            "GRIDQUAKE_ADDRESS": self.ip(host),
            "GRIDQUAKE_HOSTS": " ".join(directory),
            "GRIDQUAKE_SECRET": self.secret,
            "GRIDQUAKE_PYTHON": sys.executable,
            "GRIDQUAKE_FOLDER": str(self._topology.compose_file.parent),
            "RUN_FOLDER": str(self._folder),
            "TMPDIR": str(self._home(host) / "tmp"),
        }

    def _home(self, host: str) -> Path:
        """Returns a host's working folder. A backup shares its master's folder."""
        is_backup = "backup" in self._topology.hosts[host].roles
        return Path(str(self._folder), "hosts", self._topology.with_role("master")[0] if is_backup else host)

    def _log(self, host: str) -> Path:
        return Path(str(self._folder), f"{host}.log")


def _output_of(sidecar: "subprocess.Popen[bytes]", connection: socket.socket) -> Iterator[tuple[bytes, bytes]]:
    while data := connection.recv(2**16):
        yield data, b""
    assert sidecar.stderr
    with sidecar.stderr:
        yield b"", os.read(sidecar.stderr.fileno(), 2**16)


def _hang_up(sidecar: "subprocess.Popen[bytes]", channel: Channel) -> None:
    channel.close()
    try:
        sidecar.wait(_END_TIMEOUT_S)
    except subprocess.TimeoutExpired:
        raise HarnessError(f"the processes under {sidecar.pid} did not end") from None
