"""A cluster of virtual hosts. Each host runs the program that the deployment gives."""

import asyncio
import re
from collections.abc import Iterable
from ipaddress import IPv4Address
from pathlib import Path
from random import Random
from typing import ClassVar

from gridquake.history.errors import InputError
from gridquake.history.events import Aspect, DaemonExited, DaemonStarted, Event, ProcessSeen, Watching
from gridquake.history.recorder import Recorder
from gridquake.runtimes.protocol import Deployment, Fault, Progress, Runtime
from gridquake.runtimes.sim.faults import MODELLED, VirtualFaults, environment
from gridquake.runtimes.sim.host import Process, VirtualHost
from gridquake.runtimes.sim.loop import VirtualLoop
from gridquake.runtimes.sim.network import Network
from gridquake.runtimes.sim.programs import Programs
from gridquake.scenario.faults import NamedFault
from gridquake.scenario.site import Site
from gridquake.scenario.topology import Topology

# The addresses are only labels. No packet is ever sent.
_FIRST_ADDRESS = IPv4Address("198.18.0.1")
_BOOT_S = 0.5


class SimRuntime(Runtime):
    max_hosts: ClassVar[int] = 5000
    is_real: ClassVar[bool] = False

    def __init__(self, deployment: Deployment, progress: Progress) -> None:
        super().__init__(deployment, progress)
        self._random = Random(deployment.seed)
        self._recorder: Recorder | None = None
        self._programs = Programs(self._random, self._record)
        self._daemons: dict[Process, str] = {}
        self._first_processes: dict[str, Process] = {}
        self.network = Network(self._random, rough=deployment.rough_network)
        self._hosts: dict[str, VirtualHost] = {}
        for index, (name, host) in enumerate(deployment.topology.hosts.items()):
            ip = str(_FIRST_ADDRESS + index)
            variables = environment(deployment, name) | (deployment.older.environment if deployment.older else {})
            self._hosts[name] = VirtualHost(host, ip, variables, self.network, self._programs.which, self._changed)
            self.network.directory |= {name: name, host.hostname: name, ip: name}
        for backup in deployment.topology.with_role("backup"):
            self._hosts[backup].disk = self._hosts[deployment.topology.with_role("master")[0]].disk
        self._faults = VirtualFaults(deployment, self.network, self._hosts, self._daemons, self._start_host)

    @staticmethod
    def check_topology(topology: Topology) -> None:
        for host in topology.hosts.values():
            if host.roles and not host.command:
                raise InputError(f"{topology.compose_file}: in sim, {host.service} needs a `command`, as a list")

    @classmethod
    def can_make(cls, fault: NamedFault) -> bool:
        return fault.primitive in MODELLED

    @staticmethod
    def new_event_loop() -> asyncio.AbstractEventLoop:
        return VirtualLoop()

    @staticmethod
    def sees(site: Site | None) -> tuple[Aspect, ...]:
        # A simulation cannot model memory, descriptors or threads truthfully.
        return ("witnesses", "processes", "daemons")

    async def start(self) -> None:
        hosts = list(self._hosts)
        self._random.shuffle(hosts)
        for host in hosts:
            await asyncio.sleep(self._random.uniform(0, _BOOT_S / len(hosts)))
            await self.boot(host)

    async def watch(self, recorder: Recorder, tick_s: float) -> None:
        self._recorder = recorder
        for process, daemon in self._daemons.items():
            recorder.record("watcher", DaemonStarted(daemon, process.host.name), earliest=0)
        try:
            while True:
                recorder.record("witness", Watching(("witnesses",), 0))
                recorder.record("watcher", Watching(("processes", "daemons"), 0))
                await asyncio.sleep(tick_s)
        finally:
            self._recorder = None

    async def stop(self, logs: Path | None) -> None:
        for name, host in self._hosts.items():
            host.power_off()
            host.disk.close()
            if logs:
                (logs / f"{name}.log").write_text(host.log_text(), encoding="utf-8")

    def ip(self, host: str) -> str:
        return self._hosts[host].ip

    def endpoint(self, host: str, port: int) -> str:
        return f"{self.ip(host)}:{port}"

    async def boot(self, host: str) -> None:
        if first := self._first_processes.get(host):
            await first.wait()
        self._start_host(host)

    def _start_host(self, host: str) -> None:
        assert self.deployment.boot
        virtual = self._hosts[host]
        self._first_processes[host] = Process(virtual, virtual.definition.command, self.deployment.boot)

    async def tell(self, jobs: Iterable[str]) -> None:
        self._programs.told.update(jobs)

    async def inject(self, fault: Fault) -> None:
        self._faults.inject(fault)

    async def confirm(self, fault: Fault) -> bool:
        return self._faults.confirm(fault)

    async def was_met(self, fault: Fault) -> bool:
        return self._faults.was_met(fault)

    async def heal(self, fault: Fault) -> None:
        self._faults.heal(fault)

    def _record(self, source: str, event: Event) -> None:
        if self._recorder:
            self._recorder.record(source, event)

    def _changed(self, process: Process) -> None:
        host = process.host.name
        if process in self._programs.witnesses:
            job, attempt = self._programs.witnesses[process]
            self._record("watcher", ProcessSeen(job, attempt, host, process.state))
            if process.state == "gone":
                del self._programs.witnesses[process]
        elif process in self._daemons:
            if process.state == "gone":
                self._record("watcher", DaemonExited(self._daemons.pop(process), host))
        else:
            for daemon, pattern in self.deployment.daemons[host].items():
                if re.search(pattern, " ".join(process.argv)):
                    self._daemons[process] = daemon
                    self._record("watcher", DaemonStarted(daemon, host))
