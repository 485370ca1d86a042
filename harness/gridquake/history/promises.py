"""The limits that a scheduler can promise, and gridquake's defaults for those that it does not."""

from typing import Literal, NamedTuple

from msgspec import Struct

Unit = Literal["seconds", "count", "bytes"]


class Limit(NamedTuple):
    unit: Unit
    # If the default is None, the limit applies only when the scheduler promises it.
    default: float | None
    meaning: str


LIMITS = {
    "reply_time": Limit("seconds", 10, "a daemon answers a request"),
    "effect_time": Limit("seconds", 60, "an acknowledged command takes effect"),
    "start_time": Limit("seconds", 120, "an eligible job starts, once there is room"),
    "recovery_time": Limit("seconds", 120, "the cluster works again after a fault is healed"),
    "host_timeout": Limit("seconds", 300, "a silent host is given up"),
    "outage_time": Limit("seconds", None, "a running job outlives a fault that is not on its own host"),
    "notice_time": Limit("seconds", 0, "the extra time to notice that a job's process has ended"),
    "idle_claim_time": Limit("seconds", 600, "a claim with nothing running is reused or released"),
    "fencing_time": Limit("seconds", None, "a job's old attempt is dead, once a new one has started"),
    "durable_time": Limit("seconds", 0, "an acknowledged job survives a crash"),
    "suspended_reruns": Limit("count", 0, "new attempts of a suspended job, after its process has died"),
    "retry_cap": Limit("count", 5, "prompt retries of a job that keeps failing"),
    "host_failure_cap": Limit("count", 10, "prompt retries on a host where no job will launch"),
    "retry_backoff": Limit("seconds", 300, "the shortest pause before a retry, after a cap is reached"),
    "memory_growth": Limit("bytes", 256 * 2**20, "a daemon's growth in memory, whatever the workload"),
    "memory_per_job": Limit("bytes", 64 * 2**10, "a daemon's extra growth in memory for each submitted job"),
    "descriptor_growth": Limit("count", 512, "a daemon's growth in open descriptors"),
    "thread_growth": Limit("count", 128, "a daemon's growth in threads"),
}
# A scaled default is never shorter than this. Faster timers do not start a process or open a connection faster.
_SHORTEST_SCALED_S = 10


class Promise(Struct, frozen=True):
    # None means that the scheduler explicitly promises nothing here.
    value: float | None
    basis: str


def with_defaults(promises: dict[str, Promise], timers_sped_up: int = 1) -> dict[str, Promise]:
    return {name: promises.get(name) or _default(limit, timers_sped_up) for name, limit in LIMITS.items()}


def _default(limit: Limit, timers_sped_up: int) -> Promise:
    if limit.default is None:
        return Promise(None, "gridquake's default")
    scaled = max(limit.default / timers_sped_up, _SHORTEST_SCALED_S)
    if limit.unit != "seconds" or scaled >= limit.default:
        return Promise(limit.default, "gridquake's default")
    return Promise(
        scaled, f"gridquake's default of {limit.default:g} s, scaled for timers {timers_sped_up} times as fast"
    )


def show_amount(value: float | None, unit: Unit) -> str:
    if value is None:
        return "none"
    if unit == "bytes":
        return f"{value / 2**20:.0f} MiB" if value >= 2**20 else f"{value / 2**10:.0f} KiB"
    return f"{round(value, 2):g} s" if unit == "seconds" else f"{value:g}"
