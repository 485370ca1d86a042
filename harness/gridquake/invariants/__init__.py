"""Judges a history: a model of the cluster, one rule for each promise, and one ledger of excuses.

A project's own invariant imports all that it needs from here.
"""

import os
from pathlib import Path

from gridquake.history import events
from gridquake.invariants.base import Invariant
from gridquake.invariants.dispatch import Subscriptions
from gridquake.invariants.own import FILES_VARIABLE, load
from gridquake.invariants.rules import INVARIANTS
from gridquake.invariants.world import World

__all__ = ["FILES_VARIABLE", "INVARIANTS", "Invariant", "Subscriptions", "World", "events"]

load(map(Path, os.environ.get(FILES_VARIABLE, "").splitlines()))
