"""Hosts, and the claims that users hold on their slots."""

from dataclasses import dataclass, field
from typing import Literal

from msgspec import Struct

from .. import api
from .jobs import Job


class Registration(Struct):
    """The part of a host that survives a restart of the master."""

    address: str
    name: str | None = None
    boot: int = 0
    slots: int = 0
    local: bool = False
    drained: bool = False
    removed: bool = False
    power: Literal["on", "stopping", "off"] = "on"


@dataclass(slots=True, eq=False)
class Claim:
    """A user's hold on one slot. The slot runs that user's jobs in turn, until the claim's work life ends."""

    id: str
    host: "Host"
    made_at: float
    # The running job or, while the claim is idle, the last one.
    job: Job
    idle_since: float | None = None
    uses: int = 1

    @property
    def busy(self) -> bool:
        return self.idle_since is None


@dataclass(slots=True, eq=False)
class Host:
    registration: Registration
    heard_at: float
    lost: bool = False
    claims: list[Claim] = field(default_factory=list)
    launch_failures_in_a_row: int = 0
    resting_until: float = 0.0

    def busy_claims(self) -> list[Claim]:
        return [claim for claim in self.claims if claim.idle_since is None]

    def takes_work(self, now: float) -> bool:
        registration = self.registration
        in_service = registration.power == "on" and not (registration.drained or registration.removed)
        return in_service and not self.lost and now >= self.resting_until

    def orders(self, revision: api.Revision) -> api.Orders:
        assignments = [claim.job.assignment() for claim in self.busy_claims()]
        shut_down = self.registration.power != "on" and not assignments
        return api.Orders(self.registration.boot, revision, assignments, shut_down)

    def view(self) -> api.HostView:
        registration = self.registration
        claims = [api.ClaimView(c.id, c.job.spec.user, c.busy, c.uses) for c in self.claims]
        view = api.HostView(registration.address, registration.name, "up", registration.slots, claims)
        if registration.power != "on":
            view.state = registration.power
        elif self.lost or registration.drained:
            view.state = "lost" if self.lost else "drained"
        return view
