"""The harness's one way into the reference scheduler."""

from gridquake.reference.daemons import BUILD_VARIABLE
from gridquake.reference.defects import DEFECTS
from gridquake.reference.variants import VARIANTS

__all__ = ["BUILD_VARIABLE", "DEFECTS", "VARIANTS"]
