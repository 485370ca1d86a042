"""Keeps a service from harming the test machine. A service gets caps, no privileges and no way to the engine."""

import re
from pathlib import Path, PurePosixPath

from gridquake.history.errors import InputError
from gridquake.runtimes.docker.provisions import Service

_CAPS = {"mem_limit": "1g", "pids_limit": 2048}
_DEPLOY_KEYS = {"mem_limit": "memory", "pids_limit": "pids"}
# The folders that may hold an engine's socket, including the socket of a rootless engine.
_SOCKET_FOLDERS = r"/|/var|(/var)?/run(/user(/\d+)?)?(/(docker|podman|containerd))?"
# An engine's default log driver may keep everything, or may keep nothing that can be read back.
_LOGGING = {"driver": "json-file", "options": {"max-size": "128m"}}


def confined(service: Service) -> Service:
    """Caps the service's memory and processes. The service may set its own caps, but may not remove them."""
    limits = service.get("deploy", {}).get("resources", {}).get("limits", {})
    caps = {}
    for key, usual in _CAPS.items():
        own = limits.pop(_DEPLOY_KEYS[key], None) or service.get(key)
        caps[key] = own if own and not str(own).startswith(("-", "0")) else usual
    swap = service.get("memswap_limit")
    caps["memswap_limit"] = swap if swap and not str(swap).startswith("-") else caps["mem_limit"]
    return service | caps | {"logging": _LOGGING}


def refuse_dangers(file: Path, plain: Service) -> None:
    """Raises InputError for a service that could harm this machine. `plain` is the file as Compose resolved it."""
    for name, service in plain["services"].items():
        if danger := _danger_in(service, plain.get("volumes", {})):
            key, why = danger
            lines = file.read_text(encoding="utf-8-sig").splitlines()
            line = next((f":{number}" for number, text in enumerate(lines, 1) if key in text.partition("#")[0]), "")
            raise InputError(f"{file}{line}: the service {name} {why}")


def _danger_in(service: Service, volumes: dict[str, Service]) -> tuple[str, str] | None:
    """Returns the word to look for in the file, and a description of the danger."""
    if any(it.get("privileged") for it in (service, *service.get("post_start", ()), *service.get("pre_stop", ()))):
        return "privileged", "is privileged, so a fault could reach this machine; name what it needs under `cap_add`"
    if service.get("use_api_socket"):
        return "use_api_socket", "has the engine's socket, which is root on its machine; take that out"
    if any(source.startswith("container:") for source in service.get("volumes_from", ())):
        return "container:", "takes the mounts of a container outside the cluster; name its own under `volumes`"
    for key in ("network_mode", "pid", "ipc", "uts", "cgroup", "userns_mode"):
        if service.get(key) == "host":
            return f"{key}:", f"shares this machine's namespace through `{key}`; take that out"
    for volume in service.get("volumes", ()):
        named = volumes.get(volume.get("source", ""), {}) if volume["type"] == "volume" else None
        source = PurePosixPath(
            volume.get("source", "") if named is None else named.get("driver_opts", {}).get("device", "")
        )
        if _may_hold_the_engine(source):
            return f"{source}", f"mounts {source}, where an engine's socket may be; copy what it needs into its image"
    return None


def _may_hold_the_engine(source: PurePosixPath) -> bool:
    holds_one = re.fullmatch(_SOCKET_FOLDERS, str(source)) is not None
    return holds_one or source.name in ("docker.sock", "podman.sock", "containerd.sock") or Path(source).is_socket()
