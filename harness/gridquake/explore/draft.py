"""A generated scenario, as the steps of a file that could be written out."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import yaml

from gridquake.scenario.faults import built_in_faults, parts_of
from gridquake.scenario.model import Needs, Scenario
from gridquake.scenario.steps import decode_steps
from gridquake.scenario.yaml_file import node_of


class Move(NamedTuple):
    verb: str
    arguments: dict[str, Any]

    @property
    def jobs(self) -> list[str]:
        """The submissions that it names, other than its own."""
        given = (self.arguments.get(key, []) for key in ("job", "witness", "after"))
        return [name.partition(".")[0] for names in given for name in ([names] if isinstance(names, str) else names)]


@dataclass
class Draft:
    """Takes only the moves that can be carried out after those that it has."""

    moves: list[Move] = field(default_factory=list)
    # Each submission's arguments.
    jobs: dict[str, dict[str, Any]] = field(default_factory=dict)
    # The hosts under a fault that is yet to be healed, and those that have been told to shut down.
    struck: set[str] = field(default_factory=set)
    leaving: set[str] = field(default_factory=set)
    _upgraded: set[str] = field(default_factory=set)

    @classmethod
    def of(cls, moves: Iterable[Move]) -> "Draft":
        draft = cls()
        for move in moves:
            draft.add(move)
        return draft

    def add(self, move: Move) -> None:
        verb, arguments = move
        if not self._allows(move):
            return
        self.moves.append(move)
        if verb == "submit":
            self.jobs[arguments["as"]] = arguments
        elif verb == "shutdown":
            self.leaving.add(arguments["host"])
        elif verb == "heal":
            self.struck.clear()
        elif verb == "fault" and arguments["name"] == "upgrade":
            self._upgraded.add(arguments["on"])
        elif verb == "fault" and not ("for" in arguments or built_in_faults()[arguments["name"]].lasts):
            self.struck.add(arguments["on"])

    def _allows(self, move: Move) -> bool:
        verb, arguments = move
        if not self.jobs.keys() >= set(move.jobs):
            return False
        if verb == "fault":
            # A host that is down already could not show the fault's effect.
            on_a_link = all(how.nature.is_between_hosts for how in parts_of(built_in_faults()[arguments["name"]]))
            unfit = self.struck | (set() if on_a_link else self.leaving)
            unfit |= self._upgraded if arguments["name"] == "upgrade" else set()
            return (
                arguments["on"] not in unfit
                and arguments["on"] != arguments.get("peers")
                and (arguments.get("peers") not in self.struck)
            )
        if verb in ("shutdown", "start"):
            return arguments["host"] not in self.struck and (verb == "shutdown" or arguments["host"] in self.leaving)
        # Under a fault, a promise's clock does not run.
        return bool(self.struck) if verb == "heal" else not (verb == "settle" and self.struck)

    def scenario(self, name: str = "explore") -> Scenario:
        return Scenario(name, Needs(), decode_steps(node_of([dict([move]) for move in self.moves]).items()))

    def text(self, description: str, remarks: Iterable[str]) -> str:
        def line(value: object) -> str:
            return yaml.safe_dump([value], default_flow_style=True, sort_keys=False, width=2**20).strip()[1:-1]

        steps = [f"  - {verb}: {line(arguments)}" if arguments else f"  - {verb}" for verb, arguments in self.moves]
        return "\n".join([f"description: {line(description)}", *(f"# {it}" for it in remarks), "steps:", *steps, ""])
