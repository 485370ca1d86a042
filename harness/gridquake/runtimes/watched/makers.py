"""The makers of the primitives that need only a sidecar."""

from typing import Any

from gridquake.history.primitives import NATURES
from gridquake.runtimes.watched import processes, toxics
from gridquake.runtimes.watched.maker import Maker

MAKERS: dict[str, type[Maker[Any]]] = {
    **{primitive: toxics.Toxics for primitive, nature in NATURES.items() if nature.strikes == "connections"},
    **dict.fromkeys(("kill", "terminate"), processes.Kill),
    "freeze": processes.Freeze,
    "descriptors": processes.Descriptors,
}
