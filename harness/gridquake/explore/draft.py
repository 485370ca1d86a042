"""A generated scenario, held as steps that can be written to a file."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import yaml

from gridquake.scenario.faults import built_in_faults, parts_of
from gridquake.scenario.model import Needs, Scenario
from gridquake.scenario.steps import decode_steps
from gridquake.scenario.yaml_file import node_of

# These arguments are defaults, so they are not written to the file.
_DEFAULT_ARGUMENTS = (("payload", "run-until-told"), ("user", "alice"), ("by", "job"), ("by", "name"))


class Move(NamedTuple):
    verb: str
    arguments: dict[str, Any]

    @property
    def jobs(self) -> list[str]:
        """The submissions that the move refers to. A submit's own name is not included."""
        given = (self.arguments.get(key, []) for key in ("job", "witness", "after", "host_of"))
        return [name.partition(".")[0] for names in given for name in ([names] if isinstance(names, str) else names)]

    @property
    def said(self) -> dict[str, Any]:
        return {key: value for key, value in self.arguments.items() if (key, value) not in _DEFAULT_ARGUMENTS}

    @property
    def hosts(self) -> list[str]:
        return [self.arguments[key] for key in ("host", "on", "peers") if key in self.arguments]


@dataclass
class Draft:
    """A list of moves. A new move is added only if it can be carried out after the earlier moves."""

    moves: list[Move] = field(default_factory=list)
    # Each submission's arguments.
    jobs: dict[str, dict[str, Any]] = field(default_factory=dict)
    # The hosts under a fault that is not yet healed, and the hosts that were told to shut down or leave.
    _struck: set[str | None] = field(default_factory=set)
    _leaving: set[str] = field(default_factory=set)
    _upgraded: set[str | None] = field(default_factory=set)

    @classmethod
    def of(cls, moves: Iterable[Move]) -> "Draft":
        (draft := cls()).extend(moves)
        return draft

    def extend(self, moves: Iterable[Move]) -> None:
        for move in filter(self._allows, moves):
            self._add(move)

    def _add(self, move: Move) -> None:
        verb, arguments = move
        self.moves.append(move)
        if verb == "submit":
            self.jobs[arguments["as"]] = arguments
        elif verb in ("shutdown", "remove"):
            self._leaving.add(arguments["host"])
        elif verb == "heal":
            self._struck.clear()
        elif verb == "fault" and arguments["name"] == "upgrade":
            self._upgraded.add(arguments.get("on"))
        elif verb == "fault" and not ("for" in arguments or built_in_faults()[arguments["name"]].lasts):
            self._struck.add(arguments.get("on"))

    def _allows(self, move: Move) -> bool:
        verb, arguments = move
        if not self.jobs.keys() >= set(move.jobs):
            return False
        if verb == "fault":
            # A host that is down already could not show the fault's effect.
            on_a_link = all(how.nature.is_between_hosts for how in parts_of(built_in_faults()[arguments["name"]]))
            unfit = self._struck | (set() if on_a_link else self._leaving)
            unfit |= self._upgraded if arguments["name"] == "upgrade" else set()
            return unfit.isdisjoint(move.hosts) and len(set(move.hosts)) == len(move.hosts)
        if verb in ("shutdown", "start"):
            return arguments["host"] not in self._struck and (verb == "shutdown" or arguments["host"] in self._leaving)
        # `settle` is useless during a fault, because the time of a promise does not run then.
        return bool(self._struck) if verb == "heal" else not (verb == "settle" and self._struck)

    def scenario(self, name: str = "explore") -> Scenario:
        return Scenario(name, Needs(), decode_steps(node_of([dict([move]) for move in self.moves]).items()))

    def text(self, description: str, remarks: Iterable[str]) -> str:
        lines = [f"description: {_flow(description)}", *(f"# {remark}" for remark in remarks), "steps:"]
        lines += [f"  - {move.verb}: {_flow(move.said)}" if move.said else f"  - {move.verb}" for move in self.moves]
        return "\n".join([*lines, ""])


def _flow(value: object) -> str:
    flow = yaml.safe_dump([value], default_flow_style=True, sort_keys=False, width=2**20).strip()[1:-1]
    # Scenario files are read as text, so `on` needs no quotes to keep it from meaning `true`.
    return flow.replace("'on':", "on:")
