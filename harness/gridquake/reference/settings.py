"""What an admin can configure, read from REFERENCE_* environment variables."""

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
    # An agent's own, and the one at which it dials the master.
    port: int = AGENT_PORT
    master_port: int = MASTER_PORT
    slots: _Count = 2
    # A program that an agent starts each job through.
    job_wrapper: str = ""
    heartbeat_s: _Period = 0.5
    # An agent that has had no answer for this long kills its jobs.
    lease_s: _Period = 4.0
    # The master waits this much longer than the lease before it reruns them, so the two never overlap.
    fencing_margin_s: _Delay = 1.0
    dispatch_timeout_s: _Period = 4.0
    # A job that is to end gets SIGTERM, and SIGKILL this much later. Any more would break the promised `effect_time`.
    kill_wait_s: Annotated[float, msgspec.Meta(ge=0, le=1)] = 0.7
    restart_delay_s: _Delay = 0.2
    retry_cap: _Count = 3
    retry_delay_s: _Delay = 0.2
    host_failure_cap: _Count = 3
    host_rest_s: _Delay = 5.0
    claim_work_life_s: _Delay = 3600.0
    # How long a claim waits for its user's next job, when the last one asked for that.
    keep_claim_s: _Delay = 1.0
    # Which release of the scheduler to be. They differ in how they store jobs.
    release: Literal[1, 2] = 2


def read_settings(environment: Mapping[str, str]) -> Settings:
    given = {name.removeprefix(PREFIX).lower(): value for name, value in environment.items() if name.startswith(PREFIX)}
    return msgspec.convert({"backup": environment.get("GRIDQUAKE_BACKUP", ""), **given}, Settings, strict=False)
