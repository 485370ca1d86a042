"""The parts of a master. A defect can replace any part with a subclass."""

from dataclasses import dataclass, field

from ..store import Store
from .jobs import JobTable
from .placement import Placement
from .policies import Policies
from .pool import Pool
from .queue import Queue


@dataclass(frozen=True)
class Parts:
    policies: Policies = field(default_factory=Policies)
    store: type[Store] = Store
    jobs: type[JobTable] = JobTable
    queue: type[Queue] = Queue
    pool: type[Pool] = Pool
    placement: type[Placement] = Placement
