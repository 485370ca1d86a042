"""The builds of the scheduler: the clean one, the defective ones, and legal variants."""

from .defects import DEFECTS
from .master.policies import Policies
from .variants import VARIANTS


def policies_for(build: str | None) -> Policies:
    if not build:
        return Policies()
    return DEFECTS[build].policies if build in DEFECTS else VARIANTS[build]
