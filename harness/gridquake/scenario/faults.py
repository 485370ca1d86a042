"""Named faults: a primitive with its settings, or several other faults together."""

from dataclasses import dataclass, field
from functools import cache, lru_cache
from pathlib import Path
from typing import Annotated

from gridquake.history.errors import unknown
from gridquake.history.primitives import NATURES, Nature, Primitive
from gridquake.scenario.amounts import Duration, Size
from gridquake.scenario.catalogue import built_in_files
from gridquake.scenario.versions import Versioned, read_versioned
from gridquake.scenario.yaml_file import Between, Model, decode

# For each primitive that takes keys: the required keys, and the optional keys.
_KEYS: dict[str, tuple[tuple[str, ...], tuple[str, ...]]] = {
    "lose": (("percent",), ()),
    "latency": (("delay",), ("jitter",)),
    "bandwidth": (("rate",), ()),
    "names": (("delay",), ("fails",)),
    "descriptors": (("spare_descriptors",), ()),
    "memory": (("spare_memory",), ()),
    "cpu": (("percent",), ()),
    "clock": (("step",), ("backwards",)),
    "script": (("inject", "check", "undo"), ()),
}
_FOR_ALL = ("", "format", "description", "primitive", "every", "lasts")


@dataclass(kw_only=True)
class NamedFault(Versioned):
    """A fault. Give either a `primitive` with its settings, or several other faults as `parts`."""

    # One line that describes the fault in listings.
    description: str = field(default="", repr=False)
    # The basic kind of fault. Give either `primitive` or `parts`.
    primitive: Primitive | None = None
    # The faults to inject together, by name or by file. Give either `parts` or `primitive`.
    parts: list[str] = field(default_factory=list)
    # Lift the fault and inject it again at this interval, until the fault is healed.
    every: Duration | None = None
    # Heal the fault automatically after this time.
    lasts: Duration | None = None
    # Whether to affect only the connections that the hosts open to their peers.
    one_way: bool = False
    # Whether to affect only the replies on a connection.
    replies_only: bool = False
    # For `latency`: the delay in each direction. For `names`: the time that each look-up takes.
    delay: Duration = field(default_factory=Duration)
    # For `latency`: how much the delay may vary, up or down.
    jitter: Duration = field(default_factory=Duration)
    # For `lose`: the percentage of packets to lose. For `cpu`: the percentage of one core that the host may use.
    percent: Annotated[int, Between(1, 99)] = 0
    # For `bandwidth`: how much data a connection may carry in each second.
    rate: Size = field(default_factory=Size)
    # For `names`: whether each look-up fails after the delay.
    fails: bool = False
    # For `descriptors`: how many more descriptors a daemon may open.
    spare_descriptors: int = 0
    # For `memory`: how much more memory the host may use.
    spare_memory: Size = field(default_factory=Size)
    # For `clock`: how far the wall clock jumps. Give 5s or more.
    step: Duration = field(default_factory=Duration)
    # For `clock`: whether the clock jumps back. By default, the clock jumps forward.
    backwards: bool = False
    # For `script`: the shell command that injects the fault.
    inject: str = ""
    # For `script`: a shell command that succeeds only while the fault is in effect.
    check: str = ""
    # For `script`: the shell command that heals the fault.
    undo: str = ""

    def __post_init__(self) -> None:
        if bool(self.primitive) == bool(self.parts):
            self.fail("primitive", "give either `primitive` or `parts`")
        needed, optional = _KEYS.get(self.primitive or "", ((), ()))
        allowed = [*_FOR_ALL, *needed, *optional] if self.primitive else ["", "format", "description", "parts", "lasts"]
        if self.primitive and self.nature.is_between_hosts:
            allowed += ["one_way", *(["replies_only"] if self.nature.strikes == "connections" else [])]
        for key in self.places:
            if key not in allowed:
                self.fail(key, f"{self.primitive or 'a fault of several parts'} takes no {key}")
        for key in needed:
            if getattr(self, key) in (0, "", Size()) or key not in self.places:
                self.fail(key, f"{self.primitive} needs {key}")
        for key in ("delay", "jitter", "step"):
            if getattr(self, key).promise:
                self.fail(key, "give a plain duration, such as 500ms")
        if self.primitive == "clock" and self.step.seconds < 5:
            self.fail("step", "give 5s or more: a smaller step cannot be confirmed")
        if self.primitive == "latency" and not self.delay.seconds:
            self.fail("delay", "give a delay that is longer than 0s")
        if self.every and not (self.every.promise or self.every.seconds >= 0.1):
            self.fail("every", "give 100ms or more")

    @property
    def nature(self) -> Nature:
        return NATURES[str(self.primitive)]

    @property
    def step_s(self) -> float:
        return -self.step.seconds if self.backwards else self.step.seconds


@cache
def built_in_faults() -> dict[str, NamedFault]:
    return {name: _read(path) for name, path in built_in_files("faults").items()}


@lru_cache
def _read(path: Path, stamp: tuple[int, ...] = ()) -> NamedFault:
    """Reads a fault's file. `stamp` is only a key for the cache, so that a changed file is read again."""
    return decode(read_versioned(path), NamedFault)


def find_fault(source: Model, key: str, name: str) -> NamedFault:
    """Finds a fault by its built-in name, or by a path that is relative to the file which names the fault."""
    if not name.endswith((".yaml", ".yml")):
        if name not in built_in_files("faults"):
            hint = "; a partition both ways is 'black-hole'" * ("partition" in name)
            source.fail(
                key, unknown("fault", name, built_in_files("faults")).removesuffix("?" * bool(hint)) + hint, name
            )
        return _read(built_in_files("faults")[name])
    path = Path(source.places.get("", "").rpartition(":")[0] or "here").parent / name
    try:
        status = path.stat()
    except OSError:
        source.fail(key, f"there is no file {path!s:.200}", name)
    return _read(path, (status.st_ino, status.st_size, status.st_mtime_ns))


def parts_of(fault: NamedFault) -> list[NamedFault]:
    parts = [find_fault(fault, "parts", name) for name in fault.parts]
    for name, part in zip(fault.parts, parts, strict=True):
        if part.parts or part.lasts:
            fault.fail(
                "parts", f"{name} has `parts` or `lasts` of its own, so it cannot be a part of another fault", name
            )
    return parts or [fault]
