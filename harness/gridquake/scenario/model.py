"""A scenario file, expanded into one scenario for each case of its matrix."""

from dataclasses import dataclass, field
from itertools import product
from math import prod
from pathlib import Path

from gridquake.history.jsonl import LoadAims
from gridquake.scenario.catalogue import scenario_files
from gridquake.scenario.steps import Step, decode_steps
from gridquake.scenario.yaml_file import Model, Node, decode, read_nodes

FORMAT_VERSION = 1
MAX_CASES = 1000


@dataclass(kw_only=True)
class Versioned(Model):
    format: int = FORMAT_VERSION


def read_versioned(path: Path) -> Node:
    """Checks the format before all else, because a newer file's unknown keys are not the user's mistake."""
    root = read_nodes(path)
    if (entry := root.entries().get("format")) and decode(entry[1], int) > FORMAT_VERSION:
        entry[1].fail(f"format {entry[1].text()} needs a newer gridquake")
    return root


@dataclass(kw_only=True)
class Group(Model):
    """Agents drawn by the seed. The first is never among them, so a scenario can rely on it."""

    percent: int
    at_least: int = 1

    def __post_init__(self) -> None:
        if not 1 <= self.percent <= 99:
            self.fail("percent", "give a number from 1 to 99")


@dataclass(kw_only=True)
class Needs(Versioned):
    """What a test asks of its cluster, in a scenario file or in a `chaos` mark."""

    description: str = ""
    tests: list[str] = field(default_factory=list)
    # The least number of agents.
    agents: int = 1
    # Each name then serves as a role.
    groups: dict[str, Group] = field(default_factory=dict)
    config: dict[str, str] = field(default_factory=dict)
    # The traits to configure the cluster for. Those in a file's steps need no mention.
    traits: list[str] = field(default_factory=list)
    # Likewise the faults to set it up for.
    faults: list[str] = field(default_factory=list)
    # Whether to start the hosts that have the role `backup`.
    backup: bool = False


@dataclass(kw_only=True)
class _File(Needs):
    matrix: Node | None = None
    steps: list[Node]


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
    root = read_versioned(path)
    matrix = root.entries().get("matrix")
    scenarios, built_in = [], path.resolve() in scenario_files().values()
    for case in _cases(matrix[1]) if matrix else [{}]:
        file = decode(root.substituted(case), _File)
        if not file.steps:
            file.fail("steps", "a scenario needs at least one step")
        scenarios.append(Scenario(path.stem, file, decode_steps(file.steps), case, built_in))
    return scenarios


def _cases(matrix: Node) -> list[dict[str, str]]:
    """A mapping gives every combination of its values; a list gives the cases one by one."""
    if matrix.kind == "list":
        cases = [decode(case, dict[str, str]) for case in matrix.items()]
    else:
        axes = decode(matrix, dict[str, list[str]])
        if prod(map(len, axes.values())) > MAX_CASES:
            matrix.fail(f"the matrix has more than {MAX_CASES} cases")
        cases = [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]
    if not cases:
        matrix.fail("the matrix has no cases")
    return cases
