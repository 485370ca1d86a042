"""The primitives that faults are built from, and the effects that each primitive may have on a correct scheduler."""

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
    # `connections` means the topology's links. `packets` means all traffic between two hosts.
    strikes: Literal["packets", "connections", "daemons", "hosts"]
    # Whether the affected daemons are certain to exit.
    kills: bool = False
    # Whether the daemons lose a resource that they need. They may then exit, or take their host out of service.
    starves: bool = False
    needs_spool: bool = False

    @property
    def is_between_hosts(self) -> bool:
        return self.strikes in ("packets", "connections")

    @property
    def is_lethal(self) -> bool:
        """Returns whether the fault may make daemons exit."""
        return self.kills or self.starves

    @property
    def is_momentary(self) -> bool:
        """Returns whether the fault is over as soon as the daemons are back."""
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
    # The effect of a user's script is unknown, so assume that it may starve the daemons.
    **dict.fromkeys(("memory", "script"), Nature("hosts", starves=True)),
}

# These primitives have an effect even if they are healed at once. A user's script may have such an effect too.
ACT_AT_ONCE = frozenset({"reset", "script", *(name for name, nature in NATURES.items() if nature.kills)})

# These primitives affect a daemon only if the daemon uses the broken resource. Each text completes the sentence "no
# daemon on HOST ...", which is reported if no daemon did.
UNMET = {
    "names": "looked a name up while it lasted",
    "clock": "read the stepped clock, which does not reach a program that is static or written in Go",
    **dict.fromkeys(("fill-disk", "read-only"), "keeps anything in the spool"),
}
