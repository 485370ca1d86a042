"""Checks a `fault` step against its cluster, and finds the hosts that the fault strikes."""

from collections.abc import Iterator

from gridquake.history.errors import unknown
from gridquake.planning import pack_rules
from gridquake.planning.layout import Layout, NoSuchHost
from gridquake.planning.site_rules import fault_objections
from gridquake.runtimes.protocol import Fault
from gridquake.scenario import steps
from gridquake.scenario.faults import NamedFault, find_fault, parts_of


class FaultPlan:
    def __init__(self, layout: Layout, step: steps.Inject, running_on: str | None = None) -> None:
        """Raises InputError for a mistake in the step."""
        self._layout = layout
        self._step = step
        self.named = find_fault(step, "name", step.name)
        self.parts = parts_of(self.named)
        if bool(step.on) == bool(step.host_of):
            step.fail("on", "give either `on`, with hosts or roles, or `host_of`, with a job")
        self.hosts = layout.hosts(step, "on", step.on)
        if step.host_of:
            ((request, positions),) = layout.named(step, "host_of", [step.host_of])
            if len(positions) > 1:
                step.fail("host_of", f"{step.host_of} is an array; name one of its jobs, as in {step.host_of}.0")
            placed_on = request.host or (layout.topology.submit_host if "local" in request.traits else None)
            # Until the job runs, any agent stands in for its host.
            self.hosts = layout.hosts(step, "host_of", [running_on or placed_on or "agent-1"])
        self._peers = layout.hosts(step, "peers", step.peers) or list(layout.topology.hosts)
        if step.peers and not any(how.nature.is_between_hosts for how in self.parts):
            step.fail("peers", f"{step.name} takes no peers")
        if step.peers and not self.fault(self.parts[0]).has_two_ends:
            raise NoSuchHost(self._needs_a_second_host, step.at("peers", "a host has no link to itself"))
        if step.daemon and not any(map(_takes_a_daemon, self.parts)):
            step.fail("daemon", f"{step.name} takes no daemon")
        for host in self.hosts if step.daemon else ():
            if step.daemon not in (there := layout.daemons(host)):
                step.fail("daemon", f"on {host}: {unknown('daemon', str(step.daemon), there)}")

    @property
    def _needs_a_second_host(self) -> str:
        return f"{self._step.name} needs a second host"

    def fault(self, how: NamedFault, number: int = 0) -> Fault:
        peers = self._peers if how.nature.is_between_hosts else list(self._layout.topology.hosts)
        return Fault(number, how, self.hosts, peers, self._step.daemon if _takes_a_daemon(how) else None)

    def felt_on(self, how: NamedFault) -> list[str]:
        """Returns the hosts that the fault affects.

        A backup shares its master's spool, so a spool fault can affect both.
        """
        topology = self._layout.topology
        sharing = [*topology.with_role("master"), *topology.with_role("backup")]
        shared = how.nature.needs_spool and how.nature.starves and set(sharing) & set(self.hosts)
        return list(dict.fromkeys([*self.hosts, *sharing])) if shared else self.hosts

    def objections(self) -> Iterator[str]:
        """Yields each reason why the fault cannot be made in this cluster."""
        layout, name = self._layout, self._step.name
        setup, file = layout.setup, layout.setup.folder.file
        for fault in map(self.fault, self.parts):
            nature = fault.how.nature
            if setup.site:
                yield from fault_objections(layout, setup.site, name, fault)
            if layout.topology.packing:
                yield from pack_rules.fault_objections(layout.topology, self._step, fault)
            if not setup.runtime_type.can_make(fault.how):
                yield f"the {setup.runtime} runtime cannot make the fault {name}"
            if fault.primitive in file.unfit_for:
                yield f"{name} cannot be made on {setup.scheduler}: {file.unfit_for[fault.primitive]}"
            if nature.is_between_hosts and not fault.has_two_ends:
                yield self._needs_a_second_host
            if nature.strikes == "connections" and not fault.routes(layout.topology):
                yield f"{name} needs a link between those hosts in the topology's `links`"
            if nature.strikes == "daemons" and not all(map(layout.daemons, fault.hosts)):
                yield f"{name} needs a daemon of {setup.scheduler} on each of its hosts"
            if nature.needs_spool and not file.spool:
                yield f"{name} needs the `spool` of {setup.scheduler}"
            if fault.primitive == "upgrade" and not file.older:
                yield f"{name} needs an `older` build of {setup.scheduler}"


def _takes_a_daemon(how: NamedFault) -> bool:
    return how.nature.strikes == "daemons" or how.primitive == "script"
