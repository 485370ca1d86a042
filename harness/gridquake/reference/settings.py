"""The settings that an admin can change. They are read from REFERENCE_* environment variables."""

from collections.abc import Mapping
from typing import Annotated, Literal

import msgspec

PREFIX = "REFERENCE_"
MASTER_PORT = 7000
AGENT_PORT = 7001
_Period = Annotated[float, msgspec.Meta(ge=0.01, le=1e9)]
_Delay = Annotated[float, msgspec.Meta(ge=0, le=1e9)]
_Count = Annotated[int, msgspec.Meta(ge=0)]


class Settings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    master: str = "master"
    backup: str = ""
    # The port on which an agent listens, and the port at which the agent calls the master.
    port: int = AGENT_PORT
    master_port: int = MASTER_PORT
    slots: _Count = 2
    # A program through which an agent starts each job.
    job_wrapper: str = ""
    heartbeat_s: _Period = 0.5
    # An agent that has had no answer for this long kills its jobs.
    lease_s: _Period = 4.0
    # The master waits this much longer than the lease before it reruns a job, so two attempts never overlap.
    fencing_margin_s: _Delay = 1.0
    dispatch_timeout_s: _Period = 4.0
    # The time between SIGTERM and SIGKILL when a job must end. More than 1 s would break the promised `effect_time`.
    kill_wait_s: Annotated[float, msgspec.Meta(ge=0, le=1)] = 0.7
    restart_delay_s: _Delay = 0.2
    retry_cap: _Count = 3
    retry_delay_s: _Delay = 0.2
    host_failure_cap: _Count = 3
    host_rest_s: _Delay = 5.0
    claim_work_life_s: _Delay = 3600.0
    # How long a claim waits for its user's next job, if the previous job asked to keep the claim.
    keep_claim_s: _Delay = 1.0
    # The release of the scheduler to imitate. The releases differ in how they store jobs.
    release: Literal[1, 2] = 2


def read_settings(environment: Mapping[str, str]) -> Settings:
    given = {name.removeprefix(PREFIX).lower(): value for name, value in environment.items() if name.startswith(PREFIX)}
    return msgspec.convert({"backup": environment.get("GRIDQUAKE_BACKUP", ""), **given}, Settings, strict=False)
