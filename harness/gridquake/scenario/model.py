"""A scenario file, expanded into one scenario for each case of its matrix."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import product
from math import prod
from pathlib import Path
from typing import Annotated

from gridquake.history.jsonl import LoadAims
from gridquake.scenario.amounts import Positive
from gridquake.scenario.catalogue import scenario_files
from gridquake.scenario.names import Name, Settings
from gridquake.scenario.nodes import VARIABLE, Node
from gridquake.scenario.steps import Step, StepNode, decode_steps
from gridquake.scenario.topology import MAX_PACKED_HOSTS
from gridquake.scenario.versions import Versioned, read_versioned
from gridquake.scenario.yaml_file import Between, Model, decode

MAX_CASES = 1000
Case = dict[str, str]


@dataclass(kw_only=True)
class Group(Model):
    """A group of agents that the seed chooses. The first agent is never chosen, so a scenario can rely on it."""

    # The size of the group, as a percentage of the agents.
    percent: Annotated[int, Between(1, 99)]
    # The smallest number of agents in the group.
    at_least: Positive = 1


@dataclass(kw_only=True)
class Needs(Versioned):
    """What a test needs from its cluster. These keys go in a scenario file or in a `chaos` mark."""

    # One line that describes the test in listings.
    description: str = field(default="", repr=False)
    # The invariants that the test is about. The run is inconclusive unless each of them is put to the test.
    tests: list[str] = field(default_factory=list)
    # The smallest number of agents that the test needs.
    agents: Annotated[int, Between(1, MAX_PACKED_HOSTS)] = 1
    # Groups of agents that the seed chooses. Steps can use a group's name as a role.
    groups: dict[Name, Group] = field(default_factory=dict)
    # The scheduler's own settings. They apply to every host.
    config: Settings = field(default_factory=dict)
    # The traits to set the cluster up for. You need not list the traits that the file's steps use.
    traits: list[Name] = field(default_factory=list)
    # The faults to set the cluster up for. You need not list the faults that the file's steps use.
    faults: list[str] = field(default_factory=list)
    # Whether to start the hosts that have the role `backup`.
    backup: bool = False


@dataclass(kw_only=True)
class ScenarioFile(Needs):
    """A scenario: jobs, faults and commands, in order."""

    # The cases to run. Give a mapping of lists to run every combination, or give a list of cases. `$name` in a key or a
    # value is replaced by the case's value.
    matrix: Annotated[Node, "matrix"] | None = None
    # The steps to run, in order.
    steps: list[StepNode]


@dataclass(kw_only=True)
class SweepFile(Versioned):
    """A file that runs a built-in sweep."""

    # The name of the sweep, such as `link-sweep`.
    sweep: str
    # Whether to run every case. By default, only a sample of the cases runs.
    whole: bool = False


@dataclass(frozen=True)
class Scenario:
    name: str
    needs: Needs
    steps: list[Step] = field(default_factory=list)
    case: dict[str, str] = field(default_factory=dict)
    built_in: bool = False
    load: LoadAims | None = None

    @property
    def label(self) -> str:
        return label(self.name, self.case)


def label(name: str, case: dict[str, str]) -> str:
    return f"{name}[{','.join(case.values())}]" if case else name


def load_scenarios(path: Path) -> list[Scenario]:
    return scenarios_in(read_versioned(path), path)


def scenarios_in(root: Node, path: Path) -> list[Scenario]:
    scenarios, built_in = [], path.resolve() in scenario_files().values()
    matrix, rest = root.get("matrix"), root.without("matrix")
    cases = _cases(matrix)
    for case in cases:
        file = decode(rest.substituted(case) if case else rest, ScenarioFile)
        scenarios.append(Scenario(path.stem, file, decode_steps(file.steps), case, built_in))
    if any(cases):
        _check_variables(matrix, rest, cases)
    return scenarios


def combinations_of(**axes: Iterable[str]) -> list[Case]:
    return [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]


def _cases(matrix: Node) -> list[Case]:
    """Returns the matrix's cases. A mapping gives every combination of its values, and a list gives each case."""
    axes = {} if matrix.kind == "list" else decode(matrix, dict[str, list[str]])
    number = len(matrix.items()) if matrix.kind == "list" else prod(map(len, axes.values()))
    if not 0 < number <= MAX_CASES:
        matrix.fail(
            f"the matrix has more than the limit of {MAX_CASES:,} cases" if number else "the matrix has no cases"
        )
    return decode(matrix, list[Case]) if matrix.kind == "list" else combinations_of(**axes)


def _check_variables(matrix: Node, rest: Node, cases: list[Case]) -> None:
    """Checks the matrix's variables.

    A misspelt variable would run the same test under several names, or leave a `$name` in a command.
    """
    used = {name for node, _ in rest.walk() if node.kind == "text" for name in VARIABLE.findall(node.text())}
    named, labels = dict.fromkeys(name for case in cases for name in case), set()
    for name in named:
        if name not in used:
            matrix.fail(f"nothing uses ${name}; a variable's name may contain only letters, digits and `_`")
    for case, node in zip(cases, matrix.items() if matrix.kind == "list" else [matrix] * len(cases), strict=True):
        if missing := named.keys() - case.keys():
            node.fail(f"this case gives no {min(missing)!r}, but other cases do")
        if label("", case) in labels:
            node.fail(f"the case {label('', case)} is given twice")
        labels.add(label("", case))
