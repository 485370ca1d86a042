"""The state that the hooks share with the rest of the plugin. Every pytest run loads this, so it imports little."""

from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

from gridquake.settings.finding import find_settings

if TYPE_CHECKING:
    from gridquake.runner.clusters.supply import ClusterSupply
    from gridquake.runner.run import Run

# These keys are for the config's stash.
NEXT_ITEM = pytest.StashKey[pytest.Item | None]()
SUPPLY: "pytest.StashKey[ClusterSupply]" = pytest.StashKey()
# The things that must be closed when the session ends.
HELD = pytest.StashKey[ExitStack]()

# These keys are for a test's stash.
RUN_IN_PROGRESS: "pytest.StashKey[Run]" = pytest.StashKey()
SUBTEST_FAILED = pytest.StashKey[bool]()
# The test's result, as JSON.
RESULT = pytest.StashKey[str]()

# These attributes of a test's report reach the process that writes the summary, even from an xdist worker.
RESULT_ATTRIBUTE, CHAOS_ATTRIBUTE = "gridquake_result", "gridquake_chaos"


def is_subtest(report: pytest.TestReport) -> bool:
    return hasattr(report, "context")


def settings_file(config: pytest.Config) -> Path | None:
    """Returns the project's settings file. A path among pytest's arguments can move pytest's root above the project."""
    here, root = config.invocation_params.dir, config.rootpath
    return find_settings(root) or (find_settings(here) if root in here.parents else None)
