"""The master's small decisions. A defect or a variant can replace each decision separately."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Mapping
from dataclasses import dataclass
from typing import Any

from .. import api
from ..settings import Settings
from ..store import Store
from .dependencies import Dependencies, leads_to
from .hosts import Claim, Host
from .jobs import Job, JobTable

Delivery = Callable[[], Coroutine[Any, Any, None]]

_TRANSITIONS: dict[api.JobAction, tuple[tuple[api.JobState, ...], api.JobState]] = {
    "suspend": (("running",), "suspended"),
    "continue": (("suspended",), "running"),
    "hold": (("queued", "running", "suspended"), "held"),
    "release": (("held",), "queued"),
    "cancel": (("queued", "running", "suspended", "held"), "cancelled"),
}


def retry_delay(failures: int, settings: Settings) -> float | None:
    """Returns the pause before a job runs again after this many failures in a row, or None to give up."""
    return settings.retry_delay_s * 2.0 ** (failures - 1) if failures <= settings.retry_cap else None


def idle_time(claim: Claim, settings: Settings) -> float:
    """Returns how long a claim may wait for its user's next job."""
    return settings.keep_claim_s if claim.job.spec.keep_claim else 0.0


def control_job(job: Job, command: api.ControlJobs) -> bool:
    """Applies a user's command to one job, and returns whether the job's state allowed the command."""
    allowed_from, state = _TRANSITIONS[command.action]
    if job.progress.state not in allowed_from:
        return False
    job.progress.state = state
    if state in ("held", "cancelled") and job.live_attempt:
        job.progress.ending_as = "evicted"
    if command.action == "release":
        job.progress.failures_in_a_row = 0
    return True


def find_host(hosts: Mapping[str, Host], command: api.ControlHost) -> Host | None:
    if command.by == "address":
        return hosts.get(command.target)
    return next((host for host in hosts.values() if host.registration.name == command.target), None)


async def dispatch(deliver: Delivery, tasks: asyncio.TaskGroup) -> None:
    """Sends a host its orders in the background, so that an unreachable host delays no other request."""
    tasks.create_task(deliver())


def commit_each_change(store: Store) -> Callable[[], None]:
    """Returns the function that the master calls after each change, before it reports the change."""
    return store.commit


def counts_as_failure(outcome: api.Outcome) -> bool:
    """Returns whether an attempt that ended by itself with this outcome counts towards the failure caps."""
    return True


def host_timeout(settings: Settings) -> float:
    """Returns how long a host may be silent before its jobs are rerun. By then, its lease and its jobs have ended."""
    return settings.lease_s + settings.fencing_margin_s


def outcome_of_silence() -> api.Outcome:
    return "lost"


@dataclass(frozen=True)
class Policies:
    retry_delay: Callable[[int, Settings], float | None] = retry_delay
    idle_time: Callable[[Claim, Settings], float] = idle_time
    control_job: Callable[[Job, api.ControlJobs], bool] = control_job
    find_host: Callable[[Mapping[str, Host], api.ControlHost], Host | None] = find_host
    dispatch: Callable[[Delivery, asyncio.TaskGroup], Awaitable[None]] = dispatch
    dependencies: Callable[[], Dependencies] = Dependencies
    leads_to: Callable[[JobTable, list[str], Job], bool] = leads_to
    committer: Callable[[Store], Callable[[], None]] = commit_each_change
    counts_as_failure: Callable[[api.Outcome], bool] = counts_as_failure
    host_timeout: Callable[[Settings], float] = host_timeout
    outcome_of_silence: Callable[[], api.Outcome] = outcome_of_silence
