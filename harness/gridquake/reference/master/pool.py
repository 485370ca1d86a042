"""The master's view of the hosts: which are alive, which are in service, and which attempts have ended on them."""

from collections.abc import Callable

from .. import api
from ..rpc import Refused
from ..settings import Settings
from ..store import Store
from .hosts import Claim, Host, Registration
from .jobs import Job
from .policies import Policies
from .queue import Queue


class Pool:
    def __init__(
        self,
        store: Store,
        queue: Queue,
        settings: Settings,
        policies: Policies,
        log: Callable[[str], None],
        now: float,
    ) -> None:
        self._store = store
        self._queue = queue
        self._settings = settings
        self._policies = policies
        self._log = log
        # After a restart, every host gets a full time-out, because its lease may just have been renewed.
        self.hosts = {address: Host(saved, now) for address, saved in store.load("host", Registration)}
        # These two dicts serve as ordered sets.
        self.idle_claims: dict[Claim, None] = {}
        self.with_new_orders: dict[Host, None] = {}

    def address_of(self, name_or_address: str, *, local: bool) -> str:
        for address, host in self.hosts.items():
            if name_or_address in (address, host.registration.name) and host.registration.local == local:
                return address
        raise Refused(f"there is no {'submit host' if local else 'agent'} {name_or_address}")

    def control(self, command: api.ControlHost) -> None:
        host = self._policies.find_host(self.hosts, command)
        if not host:
            raise Refused(f"no host has the {command.by} {command.target}")
        registration = host.registration
        if command.action in ("remove", "add"):
            registration.removed = command.action == "remove"
            if registration.removed:
                self._evict_all(host)
        elif command.action != "shutdown":
            registration.drained = command.action == "drain"
        elif registration.power == "off":
            # The host may be booting, and would then never receive the shutdown.
            raise Refused(f"{command.target} is off")
        else:
            registration.power = "stopping"
            self.with_new_orders[host] = None
        self._save(host)

    def reconfigure(self) -> None:
        """Gives hosts that were resting another chance."""
        for host in self.hosts.values():
            host.resting_until = 0

    def tell_hosts_of(self, job: Job) -> None:
        self.with_new_orders.update(dict.fromkeys(self.hosts[address] for address in job.live_hosts))

    def _evict_all(self, host: Host) -> None:
        for claim in host.busy_claims():
            self._queue.evict(claim.job)
            self.tell_hosts_of(claim.job)

    def hear(self, beat: api.Heartbeat, now: float) -> Host:
        if not (host := self.hosts.get(beat.address)):
            host = self.hosts[beat.address] = Host(Registration(beat.address), now)
        registration = host.registration
        # The heartbeat is late, or comes from a reinstalled agent. That agent will see the higher count in the reply.
        if beat.boot < registration.boot:
            return host
        if beat.boot != registration.boot:
            self._log(f"host {beat.name or beat.address} has booted")
            self._rebooted(host, now)
            registration.name, registration.boot = beat.name, beat.boot
            registration.slots, registration.local = beat.slots, beat.local
            if registration.power == "off":
                registration.power = "on"
            self._save(host)
        if beat.leaving and registration.power == "stopping":
            registration.power = "off"
            self._save(host)
        host.heard_at, host.lost = now, False
        for claim in host.busy_claims() if beat.ended else ():
            if outcome := beat.ended.get(claim.job.attempt_id):
                self._end_attempt(claim, outcome, now)
        return host

    def give_up_on_silent_hosts(self, now: float) -> None:
        timeout_s = self._policies.host_timeout(self._settings)
        for address, host in self.hosts.items():
            if not host.lost and now - host.heard_at > timeout_s:
                self._log(f"host {host.registration.name or address} is lost")
                host.lost = True
                self._lose_attempts(host, now)

    def _rebooted(self, host: Host, now: float) -> None:
        self._lose_attempts(host, now)

    def _lose_attempts(self, host: Host, now: float) -> None:
        for claim in host.busy_claims():
            self._end_attempt(claim, self._policies.outcome_of_silence(), now)

    def _end_attempt(self, claim: Claim, outcome: api.Outcome, now: float) -> None:
        self._log(f"attempt {claim.job.attempt_id} ended: {outcome}")
        claim.idle_since = now
        self.idle_claims[claim] = None
        self._queue.end_on_host(claim.job, claim.host.registration.address, outcome, now)
        self.tell_hosts_of(claim.job)
        # Only a failure to launch is the host's fault; a job that crashes would crash anywhere.
        host = claim.host
        if outcome == "launch-failed" and self._policies.counts_as_failure(outcome):
            host.launch_failures_in_a_row += 1
            if (excess := host.launch_failures_in_a_row - self._settings.host_failure_cap) > 0:
                host.resting_until = now + self._settings.host_rest_s * excess
        elif outcome in ("succeeded", "failed", "runner-crashed"):
            host.launch_failures_in_a_row = 0

    def _save(self, host: Host) -> None:
        self._store.save("host", host.registration.address, host.registration)
