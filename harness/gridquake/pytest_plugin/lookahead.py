"""Works out which cluster the next test will need, so that the cluster can start during the current test."""

from contextlib import suppress

import pytest

from gridquake.history.errors import InputError
from gridquake.planning.plan import Plan
from gridquake.pytest_plugin import settings
from gridquake.pytest_plugin.session import supply_for
from gridquake.pytest_plugin.state import NEXT_ITEM
from gridquake.runner.clusters.supply import ClusterSupply
from gridquake.scenario.model import Needs
from gridquake.scenario.yaml_file import decode, node_of

PLAN = pytest.StashKey[Plan]()


def needs_of(item: pytest.Item) -> Needs:
    """Merges the `chaos` marks of a test, its class and its module. For a repeated key, the nearest mark wins."""
    marks = [*item.iter_markers("chaos")]
    if any(mark.args for mark in marks):
        raise InputError("the chaos mark takes only keywords, as in chaos(tests='honest-ack')")
    return decode(node_of({key: value for mark in marks[::-1] for key, value in mark.kwargs.items()}), Needs)


def supply_at(item: pytest.Item) -> ClusterSupply:
    return supply_for(item.config, _plan_of(item), _plan_of(item.config.stash.get(NEXT_ITEM, None)))


def _plan_of(item: pytest.Item | None) -> Plan | None:
    """Returns the plan that the test is expected to have.

    The first step of a Python test may still ask for a different cluster. The test then gets that cluster.
    """
    if not item or item.get_closest_marker("skip"):
        return None
    if PLAN not in item.stash and "gridquake_runtime" in getattr(item, "fixturenames", ()):
        parameters = item.callspec.params if hasattr(item, "callspec") else {}
        # The test itself will report its mistakes.
        with suppress(InputError):
            runtime = parameters.get("gridquake_runtime") or settings.runtimes(item.config)[0]
            item.stash[PLAN] = Plan(settings.setup_for(item.config, runtime), needs_of(item))
    return item.stash.get(PLAN, None)
