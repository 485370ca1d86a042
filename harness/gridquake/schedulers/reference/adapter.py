"""Drives the reference scheduler through its public API alone, in containers and in virtual time."""

from collections import deque
from collections.abc import Awaitable
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, ClassVar, get_args

import msgspec

from gridquake.history.errors import unknown
from gridquake.history.events import Aspect, Event, HostSelector, HostVerb, JobSelector, JobVerb
from gridquake.reference import api
from gridquake.reference.rpc import Method, Refused, Reply, Request
from gridquake.reference.settings import AGENT_PORT, MASTER_PORT, Settings, read_settings
from gridquake.runtimes.protocol import Boot, Runtime
from gridquake.runtimes.sim.runtime import SimRuntime
from gridquake.scenario.topology import Topology
from gridquake.schedulers.errors import Refusal
from gridquake.schedulers.file import SchedulerFile
from gridquake.schedulers.protocol import JobRequest, Probe, Receipt, Scheduler
from gridquake.schedulers.reference import virtual
from gridquake.schedulers.reference.view import View

if TYPE_CHECKING:
    from gridquake.reference.linux.transport import GrpcTransport

# The runner's own deadlines are always shorter than this.
_TIMEOUT_S = 24 * 3600
_OPTIONS = {"local": bool, "keep_claim": bool, "rank": int}


class ReferenceScheduler(Scheduler):
    boot: ClassVar[Boot | None] = virtual.boot

    def __init__(self, file: SchedulerFile, topology: Topology, runtime: Runtime) -> None:
        super().__init__(file, topology, runtime)
        self._master = topology.with_role("master")[0]
        self._masters = deque([self._master, *topology.with_role("backup")])
        self._addresses = {
            name: f"{runtime.ip(name)}:{host.port or AGENT_PORT}"
            for name, host in topology.hosts.items()
            if name not in self._masters
        }
        self._slots: dict[str, int] = {}
        self._view = View({address: host for host, address in self._addresses.items()})

    @classmethod
    def sees(cls, file: SchedulerFile) -> tuple[Aspect, ...]:
        return ("jobs", "endings", "attempts", "claims")

    @classmethod
    def capabilities(cls, file: SchedulerFile) -> set[str]:
        kinds = ((JobVerb, JobSelector), (HostVerb, HostSelector))
        selections = {f"{verb} by {by}" for verbs, bys in kinds for verb in get_args(verbs) for by in get_args(bys)}
        return selections | {"placement", "dependencies", "depend", "no-rerun", "spanning", "slots", "probes", "status"}

    @classmethod
    def check_file(cls, file: SchedulerFile) -> None:
        if file.commands:
            file.fail("commands", "the reference is driven through its own API, and takes no commands")
        for rule in file.promises.values():
            if rule.setting and rule.setting not in Settings.__struct_fields__:
                rule.fail("setting", unknown("setting", rule.setting, Settings.__struct_fields__))

    @classmethod
    def check_environment(cls, environment: dict[str, str]) -> None:
        try:
            read_settings(environment)
        except msgspec.ValidationError as error:
            raise ValueError(str(error)) from None

    @classmethod
    def check_options(cls, options: list[str]) -> None:
        _parse_options(options)

    async def check_ready(self) -> None:
        self._slots = {host.address: host.slots for host in (await self._call(api.STATUS, api.StatusQuery())).hosts}
        if missing := [host for host, address in self._addresses.items() if address not in self._slots]:
            raise Refusal(f"{missing[0]} has not joined")

    async def setting(self, name: str) -> str:
        return str(getattr(await self._call(api.GET_SETTINGS, api.Empty()), name))

    async def slots(self, host: str) -> int:
        return self._slots[self._addresses[host]]

    async def submit(self, request: JobRequest) -> Receipt:
        name, options = request.job_name(api.INDEX), _parse_options(request.options)
        host = request.host or (self.topology.submit_host if options.get("local") else None)
        spec = api.Submit(
            request.user, self.runtime.argv(request.payload, name), name, request.count, request.after, **options
        )
        spec.host, spec.rerun, spec.spans = self._addresses[host] if host else None, request.rerun, request.spans
        submitted = await self._call(api.SUBMIT, spec)
        self._view.acknowledged.update(request.job_names())
        return Receipt(submitted.cluster, submitted.jobs)

    async def control_jobs(self, verb: JobVerb, by: JobSelector, target: str, user: str) -> str:
        target = f"{target[:-1]}[{target[-1]}]" if by == "query" else target
        return (await self._call(api.CONTROL_JOBS, api.ControlJobs(verb, by, target))).message

    async def depend(self, job: str, after: list[str], user: str) -> str:
        return (await self._call(api.DEPEND, api.Depend(job, after))).message

    async def control_host(self, verb: HostVerb, by: HostSelector, host: str) -> str:
        if verb == "start":
            await self.runtime.boot(host)
            return ""
        if verb == "reconfigure":
            return (await self._call(api.RECONFIGURE, api.Empty())).message
        target = self._addresses[host] if by == "address" else self.topology.hosts[host].hostname
        return (await self._call(api.CONTROL_HOST, api.ControlHost(verb, by, target))).message

    async def look(self) -> list[Event]:
        acknowledged = set(self._view.acknowledged)
        return self._view.changes(await self._status(), acknowledged)

    async def status(self) -> None:
        await self._status()

    def probes(self) -> list[Probe]:
        write = partial(self._call, api.ANNOUNCE, api.Announce("under test"))
        return [
            Probe("master", self._master, "read", self._status),
            Probe("master", self._master, "write", write),
        ]

    async def close(self) -> None:
        await self._transport.close()

    def _status(self) -> Awaitable[api.Status]:
        return self._call(api.STATUS, api.StatusQuery(self._view.revision, idle_hosts=False))

    async def _call(self, method: Method[Request, Reply], request: Request) -> Reply:
        master = self._masters[0]
        try:
            return await method.call(self._transport, self.runtime.endpoint(master, MASTER_PORT), request, _TIMEOUT_S)
        except Refused as refusal:
            raise Refusal(str(refusal)) from None
        except OSError:
            # This call may have taken effect, so it is not sent again. The next call goes to the other master.
            self._masters.rotate(master == self._masters[0])
            raise

    @cached_property
    def _transport(self) -> "virtual.VirtualTransport | GrpcTransport":
        if isinstance(self.runtime, SimRuntime):
            return virtual.VirtualTransport(self.runtime.network)
        from gridquake.reference.linux.transport import GrpcTransport

        return GrpcTransport({"GRIDQUAKE_SECRET": self.runtime.secret})


def _parse_options(options: list[str]) -> dict[str, Any]:
    parsed: dict[str, Any] = {}
    for option in options:
        name, _, text = (part.strip() for part in option.partition("="))
        try:
            parsed[name] = msgspec.json.decode(text, type=_OPTIONS[name])
        except (KeyError, msgspec.DecodeError):
            raise ValueError(f"{option!r} is none of local=true, keep_claim=true and rank=NUMBER") from None
    return parsed
