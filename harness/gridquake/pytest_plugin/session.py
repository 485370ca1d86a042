"""Manages what outlasts one test: the clusters that start early or are being removed, and this machine's shard."""

from collections.abc import Callable
from contextlib import ExitStack

import pytest

from gridquake.history.errors import InputError
from gridquake.planning.plan import Plan
from gridquake.pytest_plugin import settings
from gridquake.pytest_plugin.state import HELD, SUPPLY
from gridquake.runner.clusters.supply import ClusterSupply
from gridquake.runner.interrupts import interruptible
from gridquake.suites.shards import share_of


def supply_for(config: pytest.Config, *coming: Plan | None) -> ClusterSupply:
    """Returns the session's supply of clusters. `coming` holds the plans of this test and the next test."""
    if SUPPLY not in config.stash:
        config.stash[HELD] = held = ExitStack()
        # Without a handler, SIGTERM would end pytest with no teardown.
        held.enter_context(interruptible())
        config.stash[SUPPLY] = held.enter_context(ClusterSupply(progress(config)))
        held.callback(config.stash.__delitem__, SUPPLY)
    config.stash[SUPPLY].expect(filter(None, coming))
    return config.stash[SUPPLY]


def keep_our_share(config: pytest.Config, items: list[pytest.Item]) -> None:
    """Deselects the chaos tests that belong to other shards. Tests without the `chaos` mark stay selected."""
    chaos = [it for it in items if it.get_closest_marker("chaos")]
    try:
        ours = share_of(chaos, str(settings.setting(config, "shard")), lambda it: not it.get_closest_marker("skip"))
    except InputError as error:
        raise pytest.UsageError(str(error)) from None
    others = set(chaos) - set(ours)
    config.hook.pytest_deselected(items=[item for item in items if item in others])
    items[:] = [item for item in items if item not in others]


def progress(config: pytest.Config) -> Callable[[str], None]:
    """Returns a function that prints progress, so that the minute for building an image does not look like a hang."""

    def show(message: str) -> None:
        reporter, capture = map(config.pluginmanager.get_plugin, ("terminalreporter", "capturemanager"))
        if reporter and capture:
            with capture.global_and_fixture_disabled():
                reporter.write_line(f"gridquake: {message}")
                reporter.flush()

    return show
