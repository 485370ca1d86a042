"""Adds to a host and its sidecar, before they start, whatever the run's faults will need."""

from pathlib import PurePosixPath
from typing import Any

from gridquake.history.primitives import NATURES
from gridquake.runtimes.protocol import Deployment
from gridquake.runtimes.sidecar import wall_clock
from gridquake.scenario.catalogue import WITNESS_FOLDER

Service = dict[str, Any]

# The size is 128 MiB, given in pages of 4 KiB, because Podman would take `size` for a disk quota.
_TMPFS = {"driver_opts": {"type": "tmpfs", "device": "tmpfs", "o": "nr_blocks=32768,mode=777"}}
_FAKE_TIME = {
    "LD_PRELOAD": f"{WITNESS_FOLDER}/{wall_clock.LIBRARY}",
    "FAKETIME_TIMESTAMP_FILE": f"{WITNESS_FOLDER}/{wall_clock.OFFSET}",
    # Even the shortest cache lets a daemon see the step a second or two after the history says that it came.
    "FAKETIME_NO_CACHE": "1",
    # Timers and the stamps of old files stay as they are, just as when an admin sets the clock.
    "FAKETIME_DONT_FAKE_MONOTONIC": "1",
    "FAKETIME_FORCE_MONOTONIC_FIX": "0",
    "NO_FAKE_STAT": "1",
    "FAKETIME_DISABLE_SHM": "1",
}


def provide(deployment: Deployment, host: str, service: Service, sidecar: Service) -> dict[str, Service]:
    """Changes the two services, and returns the volumes that they now need."""
    primitives, roles = deployment.primitives, deployment.topology.places[host].roles
    if "clock" in primitives and roles:
        service["environment"] |= _FAKE_TIME
    if roles and not primitives.isdisjoint(("clock", "names")):
        # The sidecar needs these to see in /proc whether a daemon has read the stepped clock, or is looking up a name.
        sidecar["cap_add"] += ["SYS_PTRACE", "DAC_READ_SEARCH"]
    if not (deployment.spool and roles and any(NATURES[primitive].needs_spool for primitive in primitives)):
        return {}
    # The sidecar keeps the spool mounted, so the spool outlives the host's container. A backup shares its master's.
    volume = f"{deployment.topology.with_role('master')[0] if 'backup' in roles else host}-spool"
    elsewhere = [it for it in service["volumes"] if not PurePosixPath(it["target"]).is_relative_to(deployment.spool)]
    service["volumes"] = [*elsewhere, mount(volume, deployment.spool)]
    sidecar["volumes"].append(mount(volume, "/spool"))
    sidecar["cap_add"] += ["DAC_OVERRIDE", *(["FOWNER", "LINUX_IMMUTABLE"] if "read-only" in primitives else [])]
    return {volume: dict(_TMPFS)}


def mount(volume: str, target: str) -> Service:
    return {"type": "volume", "source": volume, "target": target}
