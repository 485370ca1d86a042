"""A daemon may grow with the jobs that it has been given, and no faster."""

from gridquake.history.events import ResourcesSeen
from gridquake.history.promises import Unit, show_amount
from gridquake.invariants.breach import Breach
from gridquake.invariants.dispatch import Subscriptions
from gridquake.invariants.rules.rule import Rule


class BoundedResources(Rule):
    name = "bounded-resources"
    promise = "A daemon's memory, descriptors and threads level off."
    needs = (("resources", "commands"),)
    limits = ("memory_growth", "memory_per_job")
    needs_sole_use = True
    trigger = "a daemon that is measured before and after jobs are submitted"

    def begin(self) -> None:
        self._baselines: dict[tuple[str, str], ResourcesSeen] = {}

    def subscriptions(self) -> Subscriptions:
        return {ResourcesSeen: self._seen}

    def _seen(self, event: ResourcesSeen) -> None:
        baseline = self._baselines.setdefault((event.host, event.daemon), event)
        limits, jobs = self.world.limits, self.world.commands.jobs_submitted
        self.triggered += baseline is not event and jobs > 0
        memory_limit = limits["memory_growth"] + jobs * limits["memory_per_job"]
        growths: list[tuple[str, int, float, Unit]] = [
            ("memory", event.memory_bytes - baseline.memory_bytes, memory_limit, "bytes"),
            ("descriptors", event.descriptors - baseline.descriptors, limits["descriptor_growth"], "count"),
            ("threads", event.threads - baseline.threads, limits["thread_growth"], "count"),
        ]
        for resource, growth, limit, unit in growths:
            if growth > limit:
                subject = f"the {resource} of the {event.daemon} daemon on {event.host}"
                breach = Breach("growth", subject, baseline.latest, event.earliest, hosts=[event.host])
                breach.detail = f"{resource} of {event.daemon}"
                grew, allowed = show_amount(growth, unit), show_amount(limit, unit)
                message = f"grew by {grew}; for {jobs} jobs the limit is {allowed}"
                self.report(breach, message, [baseline, event], ("commands",))
