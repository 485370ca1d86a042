"""A daemon may grow with the jobs that it has been given, and no faster."""

from gridquake.history.events import ResourcesSeen
from gridquake.history.promises import Unit, show_amount
from gridquake.invariants.base import Invariant, Subscriptions
from gridquake.invariants.world import World


class BoundedResources(Invariant):
    name = "bounded-resources"
    promise = "A daemon's memory, descriptors and threads level off."
    needs = (("resources", "commands"),)
    limits = ("memory_growth", "memory_per_job")
    needs_sole_use = True
    trigger = "a daemon that is measured before and after jobs are submitted"

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._baselines: dict[tuple[str, str], ResourcesSeen] = {}

    def subscriptions(self) -> Subscriptions:
        return {ResourcesSeen: self._seen}

    def _seen(self, event: ResourcesSeen) -> None:
        baseline = self._baselines.setdefault((event.host, event.daemon), event)
        limits, jobs = self.world.limits, self.world.submitted
        self.triggered += baseline is not event and jobs > 0
        memory_limit = limits["memory_growth"] + jobs * limits["memory_per_job"]
        growths: list[tuple[str, int, float, Unit]] = [
            ("memory", event.memory_bytes - baseline.memory_bytes, memory_limit, "bytes"),
            ("descriptors", event.descriptors - baseline.descriptors, limits["descriptor_growth"], "count"),
            ("threads", event.threads - baseline.threads, limits["thread_growth"], "count"),
        ]
        for resource, growth, limit, unit in growths:
            if growth > limit:
                message = (
                    f"grew by {show_amount(growth, unit)}; for {jobs} jobs the limit is {show_amount(limit, unit)}"
                )
                subject = f"the {resource} of the {event.daemon} daemon on {event.host}"
                self.suspect(subject, message, [baseline, event], needs=("commands",))
