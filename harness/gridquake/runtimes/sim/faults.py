"""Injects, confirms and heals each primitive in virtual time."""

from collections.abc import Callable
from signal import SIGCONT, SIGKILL, SIGSTOP, SIGTERM

from gridquake.runtimes.protocol import Deployment, Fault
from gridquake.runtimes.sim.host import Process, VirtualHost
from gridquake.runtimes.sim.network import LINK_PRIMITIVES, Network

_SIGNALS = {"kill": SIGKILL, "terminate": SIGTERM, "freeze": SIGSTOP}
# Any other primitive is unsupported. A simulation has no shell, and cannot model memory, descriptors or processor time
# truthfully.
MODELLED = {*LINK_PRIMITIVES, *_SIGNALS, "names", "fill-disk", "read-only", "clock", "power-off", "upgrade"}


class VirtualFaults:
    def __init__(
        self,
        deployment: Deployment,
        network: Network,
        hosts: dict[str, VirtualHost],
        daemons: dict[Process, str],
        boot: Callable[[str], None],
    ) -> None:
        self._deployment = deployment
        self._network = network
        self._hosts = hosts
        self._daemons = daemons
        self._boot = boot

    def inject(self, fault: Fault) -> None:
        if fault.how.nature.is_between_hosts or fault.primitive == "power-off":
            self._network.inject(fault)
        for daemon in self._victims(fault) if fault.primitive in _SIGNALS else ():
            daemon.signal(_SIGNALS[fault.primitive])
        for host in map(self._hosts.__getitem__, fault.hosts):
            match fault.primitive:
                case "names":
                    self._network.name_faults.setdefault(host.name, []).append(fault)
                case "fill-disk" | "read-only":
                    host.disk.refuse_writes(True)
                case "clock":
                    host.clock_ahead_s += fault.how.step_s
                case "power-off":
                    host.power_off()
                case "upgrade" if host.environment != (newer := environment(self._deployment, host.name)):
                    host.power_off()
                    host.environment = newer

    def confirm(self, fault: Fault) -> bool:
        if fault.how.nature.is_between_hosts:
            return self._network.is_struck_by(fault)
        if fault.primitive == "freeze":
            victims = self._victims(fault)
            return {daemon.host.name for daemon in victims if daemon.state == "stopped"} == set(fault.hosts)
        return all(self._shows(fault, self._hosts[host]) for host in fault.hosts)

    def was_met(self, fault: Fault) -> bool:
        """Returns whether a daemon met the fault. A daemon always uses its clock and disk, but may look up no name."""
        return fault.primitive != "names" or fault.id in self._network.name_faults_met

    def heal(self, fault: Fault) -> None:
        if fault.how.nature.is_between_hosts or fault.primitive == "power-off":
            self._network.heal(fault)
        for daemon in self._victims(fault) if fault.primitive == "freeze" else ():
            daemon.signal(SIGCONT)
        for host in map(self._hosts.__getitem__, fault.hosts):
            match fault.primitive:
                case "names":
                    self._network.name_faults[host.name].remove(fault)
                case "fill-disk" | "read-only":
                    host.disk.refuse_writes(False)
                case "clock":
                    host.clock_ahead_s -= fault.how.step_s
                case "power-off" | "upgrade" if not host.processes:
                    self._boot(host.name)

    def _shows(self, fault: Fault, host: VirtualHost) -> bool:
        match fault.primitive:
            case "names":
                return fault in self._network.name_faults.get(host.name, ())
            case "fill-disk" | "read-only":
                return not host.disk.takes_writes()
            case "clock":
                return bool(host.clock_ahead_s)
            case "power-off" | "upgrade":
                return not host.processes
        # The history shows whether the daemons exited.
        return fault.primitive in _SIGNALS

    def _victims(self, fault: Fault) -> list[Process]:
        daemons = self._daemons.items()
        return [it for it, name in daemons if it.host.name in fault.hosts and fault.daemon in (None, name)]


def environment(deployment: Deployment, host: str) -> dict[str, str]:
    """Returns a host's environment variables for the build under test."""
    return deployment.topology.hosts[host].environment | deployment.environments[host]
