"""Writes into a result what was tested, and with which choices."""

import time

from gridquake import __version__
from gridquake.history.secrets import masked_settings
from gridquake.planning.plan import Plan
from gridquake.planning.setup import Setup
from gridquake.scenario.model import Scenario
from gridquake.verdicts.result import Result


def unsupported(plan: Plan, scenario: Scenario) -> Result:
    reason = "; ".join(dict.fromkeys(plan.lacking))
    return stamped(Result(name=scenario.name, case=scenario.case, verdict="unsupported", reason=reason), plan.setup)


def stamped(result: Result, setup: Setup) -> Result:
    result.scheduler, result.runtime, result.seed = setup.scheduler, setup.runtime, setup.seed
    choices = {name: getattr(setup, name) for name in ("defect", "variant", "hosts", "rough_network")}
    result.choices = {name: str(value) for name, value in choices.items() if value}
    result.made_with, result.shard = masked_settings(setup.folder.ingredients()), setup.shard
    result.gridquake_version, result.ended_at = __version__, round(time.time(), 3)
    return result
