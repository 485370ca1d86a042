"""Which hosts the cluster's work depends on."""

from collections.abc import Collection
from math import inf

from gridquake.history.jsonl import Header


class Services:
    """All work depends on the vital hosts. Only its own jobs depend on any other host."""

    def __init__(self, header: Header) -> None:
        def with_role(*roles: str) -> frozenset[str]:
            return frozenset(host for host, its in header.roles.items() if not set(its).isdisjoint(roles))

        self.agents = with_role("agent")
        self.submit_hosts = with_role("submit")
        self.masters = with_role("master")
        self.standbys = with_role("backup")
        self._not_vital = header.roles.keys() - with_role("master", "queue", *header.vital_roles)
        # The history does not say who leads. A standby may lead from the first trouble that a master has.
        self._standby_may_lead_at = inf

    def note_trouble(self, hosts: Collection[str], at: float) -> None:
        if not self.masters.isdisjoint(hosts):
            self._standby_may_lead_at = min(self._standby_may_lead_at, at)

    def vital_since(self, hosts: Collection[str]) -> float:
        """Returns the time from which all work may depend on one of these hosts."""
        if not self._not_vital.issuperset(hosts):
            return -inf
        return inf if self.standbys.isdisjoint(hosts) else self._standby_may_lead_at

    def is_vital(self, host: str) -> bool:
        return self.vital_since((host,)) < inf
