"""Breaks batch schedulers on purpose and says which promise they broke."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gridquake.api.cluster import Cluster, Fault, Host, Job, Witness

__version__ = "0.2.0.dev0"
__all__ = ["Cluster", "Fault", "Host", "Job", "Witness"]


def __getattr__(name: str) -> object:
    # Every pytest run on the machine imports this package, and most never use it.
    if name not in __all__:
        raise AttributeError(f"module 'gridquake' has no attribute {name!r}")
    from gridquake.api import cluster

    return getattr(cluster, name)
