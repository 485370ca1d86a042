"""Groups results by what was tested, so that runs of different builds are never shown or counted together."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from gridquake.history.promises import LIMITS, Promise, show_amount
from gridquake.report.terminal import tally
from gridquake.report.text import some_of
from gridquake.scenario.model import label
from gridquake.verdicts.result import Result

# The kind of a fact, and what the fact is about.
Fact = tuple[str, object]


@dataclass
class Build:
    results: list[Result] = field(default_factory=list)
    facts: dict[Fact, object] = field(default_factory=dict)
    # What distinguishes this build from other builds with the same scheduler and choices.
    remark: str = ""

    @property
    def title(self) -> str:
        return title_of(self.results[0]) + self.remark

    @property
    def tally(self) -> str:
        return tally(self.results)

    @property
    def scenarios(self) -> dict[str, list[Result]]:
        scenarios: dict[str, list[Result]] = {}
        for result in self.results:
            scenarios.setdefault(label_of(result), []).append(result)
        return scenarios

    @property
    def chosen(self) -> list[tuple[str, str]]:
        first = self.results[0]
        seeds = sorted({result.seed for result in self.results if result.seed is not None})
        chosen = {"scheduler": first.scheduler, "runtime": first.runtime, **first.choices}
        chosen["seeds"] = some_of([*map(str, seeds)], 10)
        return [(name, value) for name, value in chosen.items() if value]

    @property
    def described(self) -> list[tuple[str, str]]:
        """Returns the build's images and versions, each with the hosts that had it."""
        hosts: dict[tuple[str, str], dict[str, None]] = {}
        for result in self.results:
            for host, image in result.images.items():
                hosts.setdefault(("image", image), {})[host] = None
            for daemon, its in result.versions.items():
                for host, version in its.items():
                    hosts.setdefault(("version", f"{daemon} {version}"), {})[host] = None
        ours = dict.fromkeys(result.gridquake_version for result in self.results if result.gridquake_version)
        found = [(kind, f"{what} on {some_of([*its])}") for (kind, what), its in sorted(hosts.items())]
        made_with = dict.fromkeys(pair for result in self.results for pair in result.made_with.items())
        return [*made_with, *found, *(("gridquake", version) for version in ours)]

    @property
    def limits(self) -> list[tuple[str, str, str, str]]:
        """Returns each limit's name, value and basis. An unusual value also lists the scenarios that used it."""
        used: dict[str, dict[Promise, list[Result]]] = {}
        for result in self.results:
            for name, promise in result.promises.items():
                used.setdefault(name, {}).setdefault(promise, []).append(result)
        return [
            (
                name,
                show_limit(name, promise),
                promise.basis,
                some_of([*dict.fromkeys(map(label_of, runs))]) if n else "",
            )
            for name, promises in used.items()
            for n, (promise, runs) in enumerate(sorted(promises.items(), key=lambda each: -len(each[1])))
        ]

    def conflicts(self, facts: dict[Fact, object]) -> list[str]:
        return sorted({fact[0] for fact, value in facts.items() if self.facts.get(fact, value) != value})


def builds_of(results: Iterable[Result]) -> list[Build]:
    """Groups runs into builds. A run joins the first build whose recorded facts do not conflict with the run's."""
    alike: dict[str, list[Build]] = {}
    for result in results:
        facts, candidates = _facts(result), alike.setdefault(title_of(result), [])
        if not (build := next((it for it in candidates if not it.conflicts(facts)), None)):
            candidates.append(build := Build())
            if differences := candidates[0].conflicts(facts):
                build.remark = f" (build {len(candidates)}, with other {' and '.join(differences)})"
        build.results.append(result)
        build.facts |= facts
    return [build for builds in alike.values() for build in builds]


def label_of(result: Result) -> str:
    return label(result.name, result.case)


def title_of(result: Result) -> str:
    if not result.scheduler:
        return "an unrecorded build"
    choices = (f"{name.replace('_', ' ')} {value}".removesuffix(" True") for name, value in result.choices.items())
    return ", ".join([f"{result.scheduler} in {result.runtime}", *choices])


def show_limit(name: str, promise: Promise) -> str:
    return show_amount(promise.value, LIMITS[name].unit if name in LIMITS else "count")


def _facts(result: Result) -> dict[Fact, object]:
    facts: dict[Fact, object] = {
        ("gridquake versions", None): result.gridquake_version,
        ("files", (label_of(result), result.seed)): result.inputs,
        **{("images", host): image for host, image in result.images.items()},
        **{("versions", (name, host)): it for name, hosts in result.versions.items() for host, it in hosts.items()},
    }
    # The findings of `explore` share one name but have different scenarios, so their limits may differ.
    if not result.scenario_file:
        facts["limits", label_of(result)] = [promise.value for promise in result.promises.values()]
    return {fact: value for fact, value in facts.items() if value}
