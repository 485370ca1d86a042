"""Works out the settings that each host starts with.

The scheduler folder's settings come first. The traits' settings override them, and the test's own settings come last.
"""

from gridquake.history.primitives import NATURES, Primitive
from gridquake.planning.setup import Setup
from gridquake.runtimes.protocol import OlderBuild
from gridquake.scenario.faults import find_fault, parts_of
from gridquake.scenario.model import Needs
from gridquake.scenario.topology import Host, Topology
from gridquake.scenario.yaml_file import Model
from gridquake.schedulers.reference import BUILD_VARIABLE

# To make these faults, or to see that a daemon meets them, the hosts need something before they start.
_SET_UP_FIRST = {"clock", "names", *(primitive for primitive, nature in NATURES.items() if nature.needs_spool)}


class Configuration:
    def __init__(self, setup: Setup, topology: Topology, needs: Needs) -> None:
        self._setup = setup
        self._file = file = setup.folder.file
        self._topology = topology
        self._folder_settings = file.variables(file.config)
        setup.adapter.check_settings(file, needs, "config", needs.config)
        self._test_settings = file.variables(needs.config)
        self._traits: dict[str, dict[str, str]] = {host: {} for host in topology.hosts}
        # True once the cluster has started. No setting can be added after that.
        self.is_fixed = False
        for trait in needs.traits:
            self.prepare_for(needs, trait, None)
        self.primitives: set[Primitive] = set()
        for name in needs.faults:
            self.prepare_for_fault(needs, "faults", name)

    def prepare_for(self, source: Model, name: str, host: str | None) -> None:
        if not (trait := self._file.traits.get(name)):
            return
        wanted = [
            (self._topology.hosts, trait.config),
            ([host] if host else self._topology.with_role("agent"), trait.host_config),
        ]
        for hosts, config in wanted:
            variables = self._file.variables(config)
            for each in hosts:
                if self.is_fixed and not variables.items() <= self._traits[each].items():
                    fix = f"name the trait in the mark, as in chaos(traits={name!r}), or submit this job first"
                    source.fail(
                        "traits", f"the trait {name} needs settings, but the cluster has already started; {fix}"
                    )
                self._traits[each] |= variables

    def prepare_for_fault(self, source: Model, key: str, name: str) -> None:
        primitives = {how.primitive for how in parts_of(find_fault(source, key, name)) if how.primitive}
        if self.is_fixed and not self._setup.site and (primitives - self.primitives) & _SET_UP_FIRST:
            fix = f"name the fault in the mark, as in chaos(faults={name!r})"
            source.fail(key, f"the cluster must be set up for {name}, but the cluster has already started; {fix}")
        self.primitives |= primitives

    def older_build(self) -> OlderBuild | None:
        older = self._file.older if "upgrade" in self.primitives else None
        return OlderBuild(older.image, self._file.variables(older.config)) if older else None

    def environments(self) -> dict[str, dict[str, str]]:
        build = self._setup.defect or self._setup.variant
        last = self._test_settings | ({BUILD_VARIABLE: build} if build else {})
        if backups := self._topology.with_role("backup"):
            last["GRIDQUAKE_BACKUP"] = self._topology.hosts[backups[0]].hostname
        topology = self._topology
        environments = {host: self._folder_settings | traits | last for host, traits in self._traits.items()}
        if not topology.packing:
            return environments
        packs: dict[str, list[Host]] = {}
        for agent in map(topology.hosts.__getitem__, topology.with_role("agent")):
            packs.setdefault(agent.place, []).append(agent)
        spans = {
            pack: f"{pack}:{its[0].name.removeprefix('agent-')}:{its[0].port}:{len(its)}" for pack, its in packs.items()
        }
        return {
            place: environments[host.name]
            | {"GRIDQUAKE_PACKS": " ".join(spans.values()), "GRIDQUAKE_PACK": spans.get(place, "")}
            for place, host in topology.places.items()
        }
