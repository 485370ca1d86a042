"""Lists what cannot be done to an agent in a pack. Such an agent shares its container with many other agents."""

from collections.abc import Iterator

from gridquake.runtimes.protocol import Fault
from gridquake.scenario import steps
from gridquake.scenario.topology import Topology
from gridquake.schedulers.file import SchedulerFile


def objections(file: SchedulerFile, step: steps.Step) -> Iterator[str]:
    if isinstance(step, steps.ControlHost) and step.verb in ("shutdown", "start"):
        yield f"an agent in a pack cannot be told to {step.verb}"
    for name in step.traits if isinstance(step, steps.Submit) else ():
        if name in file.traits and file.traits[name].host_config:
            yield f"the trait {name} needs settings for one host, and an agent in a pack has none of its own"


def fault_objections(topology: Topology, step: steps.Inject, fault: Fault) -> Iterator[str]:
    packed = [bool(topology.hosts[host].pack) for host in fault.hosts]
    cuts_off = fault.primitive == "drop" and not (fault.how.one_way or step.peers)
    named_peers = fault.peers if step.peers else []
    if (any(packed) and not (all(packed) and cuts_off)) or any(topology.hosts[peer].pack for peer in named_peers):
        yield f"{step.name} cannot be made on an agent in a pack, which can only be cut off from all other hosts"
    if fault.how.nature.strikes == "connections" or fault.primitive == "upgrade":
        yield f"{step.name} cannot be made in a cluster whose agents are in packs"
