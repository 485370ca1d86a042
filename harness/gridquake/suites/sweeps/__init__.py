"""Sweeps: scenarios that are generated from what a scheduler declares."""

from dataclasses import replace
from random import Random

from gridquake.planning.plan import check_scenario
from gridquake.planning.setup import Setup
from gridquake.scenario.model import Scenario
from gridquake.suites.sweeps.commands import CommandSweep
from gridquake.suites.sweeps.links import LinkSweep
from gridquake.suites.sweeps.pairs import covering_pairs
from gridquake.suites.sweeps.restarts import RestartSweep
from gridquake.suites.sweeps.sweep import Sweep
from gridquake.suites.sweeps.upgrades import UpgradeSweep

SWEEPS: dict[str, type[Sweep]] = {sweep.name: sweep for sweep in (RestartSweep, LinkSweep, CommandSweep, UpgradeSweep)}


def sweep_scenarios(name: str, setup: Setup, *, whole: bool) -> list[Scenario]:
    """Returns the cases that the scheduler supports, or a seeded sample of those cases.

    If no case is supported, one unsupported case is returned, so that its result gives the reason.
    """
    sweep = SWEEPS[name](setup.folder)
    every = [sweep.scenario(case) for case in sweep.cases()]
    # The number of hosts changes nothing here, and thousands of hosts would make each check slow.
    small = replace(setup, hosts=setup.hosts and min(setup.hosts, 3))
    supported = [scenario for scenario in every if not check_scenario(small, scenario).lacking]
    if whole or not supported:
        return supported or every[:1]
    return [supported[index] for index in covering_pairs([it.case for it in supported], Random(setup.seed))]
