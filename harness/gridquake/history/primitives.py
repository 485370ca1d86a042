"""The primitives that faults are built from, and what each may rightly do to a scheduler."""

from typing import Literal, NamedTuple

Primitive = Literal[
    "drop",
    "lose",
    "latency",
    "bandwidth",
    "stall",
    "reset",
    "discard",
    "hang-up",
    "names",
    "kill",
    "terminate",
    "freeze",
    "descriptors",
    "power-off",
    "fill-disk",
    "read-only",
    "memory",
    "cpu",
    "clock",
    "upgrade",
    "script",
]


class Nature(NamedTuple):
    # `connections` are those of a topology's links, and `packets` all that passes between two hosts.
    strikes: Literal["packets", "connections", "daemons", "hosts"]
    # Whether the daemons that it strikes are sure to exit.
    kills: bool = False
    # Whether it takes away something that they need, so that they may give up, or take their host out of service.
    starves: bool = False
    needs_spool: bool = False

    @property
    def is_between_hosts(self) -> bool:
        return self.strikes in ("packets", "connections")

    @property
    def is_lethal(self) -> bool:
        """Whether daemons may exit for it."""
        return self.kills or self.starves

    @property
    def is_momentary(self) -> bool:
        """It is over once the daemons are back."""
        return self.kills and self.strikes == "daemons"


NATURES: dict[str, Nature] = {
    **dict.fromkeys(("drop", "lose"), Nature("packets")),
    **dict.fromkeys(("latency", "bandwidth", "stall", "reset", "discard", "hang-up"), Nature("connections")),
    **dict.fromkeys(("kill", "terminate"), Nature("daemons", kills=True)),
    "freeze": Nature("daemons"),
    "descriptors": Nature("daemons", starves=True),
    "power-off": Nature("hosts", kills=True),
    "upgrade": Nature("hosts", kills=True, needs_spool=True),
    **dict.fromkeys(("fill-disk", "read-only"), Nature("hosts", starves=True, needs_spool=True)),
    **dict.fromkeys(("names", "cpu", "clock"), Nature("hosts")),
    # What a user's own fault does is not known.
    **dict.fromkeys(("memory", "script"), Nature("hosts", starves=True)),
}

# These have an effect even if they are healed in the same instant. What a user's own script does is not known.
ACT_AT_ONCE = frozenset({"reset", "script", *(name for name, nature in NATURES.items() if nature.kills)})

# These touch a daemon only if it uses what they strike. For each: what it means if no daemon did.
UNMET = {
    "names": "looked a name up while it lasted",
    "clock": "read the stepped clock, which does not reach a program that is static or written in Go",
    **dict.fromkeys(("fill-disk", "read-only"), "keeps anything in the spool"),
}
