"""Runs a test on a site. The run uses one folder, a few shells, and a guard on each host that it changes."""

import asyncio
import secrets
import shlex
from collections.abc import Awaitable, Callable, Iterable
from functools import partial
from math import ceil
from pathlib import Path
from typing import ClassVar

from gridquake.history.events import Aspect
from gridquake.history.recorder import Recorder
from gridquake.runtimes.attach import faults
from gridquake.runtimes.attach.guard import Guard
from gridquake.runtimes.attach.watcher import WatchedHost, Watcher
from gridquake.runtimes.attach.ways import way_to
from gridquake.runtimes.protocol import ADMIN, Call, Deployment, Fault, HarnessError, Output, Progress, Runtime
from gridquake.runtimes.reports import control_probe, pulse
from gridquake.runtimes.shell import Shells
from gridquake.runtimes.sidecar.tracker import Tracker
from gridquake.scenario.catalogue import WITNESS_SCRIPT, Payload
from gridquake.scenario.faults import NamedFault
from gridquake.scenario.site import SUBMIT_HOST, Site

# Witnesses write less often than in containers (four times a second), to spare the shared file system.
_BEAT_S = 1
# A guard waits this long after the wall time, so it never undoes anything while the run is still going.
_GUARD_MARGIN_S = 60
_SLOW_CONNECTION_S = 0.5
_INSTALL = 'mkdir -m 700 "$1" && cd "$1" && mkdir told && echo 0 >now && printf %s "$2" >witness.sh'


class AttachRuntime(Runtime):
    max_hosts: ClassVar[int] = 50
    is_confined: ClassVar[bool] = False

    def __init__(self, deployment: Deployment, progress: Progress) -> None:
        super().__init__(deployment, progress)
        assert deployment.site
        self._site = site = deployment.site
        self._tag = f"gridquake-{secrets.token_hex(4)}"
        self._folder = f"{site.shared_folder.rstrip('/')}/{self._tag}"
        self._wall_s = ceil(site.wall_time.seconds)
        self._values = {"TAG": self._tag, "RUN_FOLDER": self._folder, **site_values(site)}
        self._hostnames = {name: host.hostname for name, host in deployment.topology.hosts.items()}
        self._shells = Shells(partial(way_to, site))
        self._guards: dict[str, Guard] = {}
        self._hosts: dict[str, WatchedHost] = {}
        self._ips: dict[str, str] = {}
        self._undos: dict[int, list[tuple[str, Call]]] = {}

    @staticmethod
    def sees(site: Site | None) -> tuple[Aspect, ...]:
        if not (site and site.hop and site.hosts.get("agent")):
            return ("witnesses",)
        return ("witnesses", "processes", "daemons") if site.hosts.get("master") else ("witnesses", "processes")

    @classmethod
    def can_make(cls, fault: NamedFault) -> bool:
        return fault.primitive in ("drop", "kill") and not fault.one_way

    async def start(self) -> None:
        self._ends_at = asyncio.get_running_loop().time() + self._wall_s
        self._values["OWNER"] = (await self._shells.must("", "id -un", "find the user's name")).strip()
        await self.owe("remove the run's folder", Call(SUBMIT_HOST, 'rm -rf "$RUN_FOLDER"'))
        install = Call(SUBMIT_HOST, _INSTALL, arguments=[self._folder, WITNESS_SCRIPT.read_text(encoding="utf-8")])
        await self._must(install, "make a folder in `shared_folder`")
        self._hosts = {host.name: host for host in await asyncio.gather(*map(self._inspect_host, self._hostnames))}

    async def _inspect_host(self, host: str) -> WatchedHost:
        hostname = self._hostnames[host]
        if hostname and (found := (await self._shells.ask("", f"getent ahostsv4 {shlex.quote(hostname)}")).stdout):
            self._ips[host] = found.split()[0]
        tracker = Tracker(self.deployment.daemons[host] if "daemons" in self.sees(self._site) else {})
        if hostname and not self._site.hop:
            return WatchedHost(host, hostname, tracker)
        if "agent" in self.deployment.topology.hosts[host].roles:
            await self._shells.must(hostname, f"ls {self._folder}", "see the `shared_folder`")
        kernel_name = await self._shells.must(hostname, "cat /proc/sys/kernel/hostname", "read the host's name")
        return WatchedHost(host, kernel_name.strip(), tracker, hostname)

    async def watch(self, recorder: Recorder, tick_s: float) -> None:
        self._watcher = Watcher(self._shells, self._folder, [*self._hosts.values()], self.sees(self._site), recorder)

        async def look() -> None:
            if asyncio.get_running_loop().time() > self._ends_at:
                raise HarnessError(f"the run has used up the site's wall_time of {self._wall_s} s")
            await self._watcher.look()

        # Measure the connection to the site. A slow connection must not count as a slow scheduler.
        echo = partial(control_probe, recorder, partial(self._shells.ask, "", ":"), 0, _SLOW_CONNECTION_S)
        loops = [
            _repeat(look, self._site.poll_every.seconds),
            _repeat(echo, 0.25),
            _repeat(partial(pulse, recorder), 0),
        ]
        tasks = [asyncio.create_task(loop) for loop in loops]
        try:
            await asyncio.gather(*tasks)
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)

    async def stop(self, logs: Path | None) -> None:
        await self._shells.close()
        # Release the login host's guard last, because its commands may need the other hosts' faults to be gone.
        failures = [await guard.release() for guard in reversed(self._guards.values())]
        if any(failures):
            raise HarnessError("; ".join(filter(None, failures)))

    def ip(self, host: str) -> str:
        if host not in self._ips:
            raise HarnessError(f"the login host finds no IPv4 address for {self._hostnames[host]}")
        return self._ips[host]

    def argv(self, payload: Payload, job: str) -> list[str]:
        return payload.argv(job, self._folder, _BEAT_S)

    async def execute(self, call: Call) -> Output:
        return await self._shells.ask(self._hostnames[call.host], self._render(call))

    async def owe(self, key: str, undo: Call | None) -> None:
        if undo and undo.host not in self._guards:
            self._guards[undo.host] = guard = Guard(await self._shells.open(self._hostnames[undo.host]))
            await guard.arm(self._wall_s + _GUARD_MARGIN_S)
        for host, guard in self._guards.items():
            await guard.owe(key, self._render(undo) if undo and undo.host == host else None)

    async def tell(self, jobs: Iterable[str]) -> None:
        await self._must(Call(SUBMIT_HOST, 'cd "$RUN_FOLDER/told" && touch -- "$@"', arguments=list(jobs)), "end jobs")

    async def inject(self, fault: Fault) -> None:
        strike = self._kill if fault.primitive == "kill" else self._drop
        for host in fault.hosts:
            await strike(fault, host)

    async def confirm(self, fault: Fault) -> bool:
        if fault.primitive == "kill":
            return True
        checks = (faults.is_dropping(host, self._table(fault)) for host in fault.hosts)
        return not any([(await self.execute(check)).status for check in checks])

    async def heal(self, fault: Fault) -> None:
        for key, undo in self._undos.pop(fault.id, []):
            await self._must(undo, key)
            await self.owe(key, None)

    async def _drop(self, fault: Fault, host: str) -> None:
        await self._must(Call(host, "nft list tables", user=ADMIN), "use nftables")
        table = self._table(fault)
        await self._owe_healing(fault, f"delete the nftables table {table} on {host}", faults.undrop(host, table))
        connection = await self._shells.must(self._hostnames[host], 'echo "${SSH_CONNECTION:-22}"', "find ssh's port")
        peers = [self._hostnames[peer] or self._hosts[peer].kernel_name for peer in fault.peers if peer != host]
        await self._must(faults.drop(host, table, peers, connection.split()[-1]), "drop packets")

    def _table(self, fault: Fault) -> str:
        return f"{self._tag.replace('-', '_')}_{fault.id}"

    async def _kill(self, fault: Fault, host: str) -> None:
        # Look again first, because a process id from an earlier look may now belong to another process.
        await self._watcher.look()
        daemons = self._hosts[host].tracker.daemons
        victims = {name: its.process for name, its in daemons.items() if its.process and fault.daemon in (None, name)}
        for name, process in victims.items():
            await self._owe_healing(
                fault, f"restart {name} on {host}", Call(host, self._site.restart[name], user=ADMIN)
            )
            await self._must(faults.kill(host, process.pid), f"kill {name}")
        await asyncio.sleep(_BEAT_S)
        await self._watcher.look()

    async def _owe_healing(self, fault: Fault, key: str, undo: Call) -> None:
        self._undos.setdefault(fault.id, []).append((key, undo))
        await self.owe(key, undo)

    async def _must(self, call: Call, purpose: str) -> str:
        return await self._shells.must(self._hostnames[call.host], self._render(call), purpose)

    def _render(self, call: Call) -> str:
        command = call.command_line(self._values)
        # `timeout` ends a hung command at the wall time, even if we have closed its connection.
        sudo = self._site.sudo if call.user == ADMIN else ""
        return f'{sudo} timeout --foreground {self._wall_s} env PATH="$PATH:/usr/sbin:/sbin" {command}'


def site_values(site: Site) -> dict[str, str]:
    wall_s = ceil(site.wall_time.seconds)
    wall = {"WALL_SECONDS": str(wall_s), "WALL_MINUTES": str(ceil(wall_s / 60))}
    return {"ACCOUNT": site.account, "PARTITION": site.partition, **wall}


async def _repeat(work: Callable[[], Awaitable[object]], pause_s: float) -> None:
    while True:
        await work()
        await asyncio.sleep(pause_s)
