"""How each primitive is made, seen and undone in containers."""

from gridquake.runtimes.docker.faults import hosts, links, processes
from gridquake.runtimes.docker.faults.maker import Maker

MAKERS: dict[str, type[Maker]] = {
    **dict.fromkeys(("drop", "lose"), links.Packets),
    **dict.fromkeys(("latency", "bandwidth", "stall", "reset", "discard", "hang-up"), links.Toxics),
    "names": links.Names,
    **dict.fromkeys(("kill", "terminate"), processes.Kill),
    "freeze": processes.Freeze,
    "descriptors": processes.Descriptors,
    "script": processes.Script,
    "power-off": hosts.PowerOff,
    "upgrade": hosts.Upgrade,
    "fill-disk": hosts.FullDisk,
    "read-only": hosts.ReadOnly,
    "memory": hosts.Memory,
    "cpu": hosts.Cpu,
    "clock": hosts.Clock,
}
