"""Says how each fault primitive is applied, confirmed and undone in containers."""

from typing import Any

from gridquake.runtimes.docker.faults import hosts, links
from gridquake.runtimes.watched import makers, processes
from gridquake.runtimes.watched.maker import Maker

MAKERS: dict[str, type[Maker[Any]]] = {
    **makers.MAKERS,
    **dict.fromkeys(("drop", "lose"), links.Packets),
    "names": links.Names,
    "script": processes.Script,
    "power-off": hosts.PowerOff,
    "upgrade": hosts.Upgrade,
    "fill-disk": hosts.FullDisk,
    "read-only": hosts.ReadOnly,
    "memory": hosts.Memory,
    "cpu": hosts.Cpu,
    "clock": hosts.Clock,
}
