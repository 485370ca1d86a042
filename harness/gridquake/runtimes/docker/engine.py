"""Reaches the Docker engine through its SDK and its command line."""

import atexit
import os
import shutil
import socket
import subprocess
import threading
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import docker
from docker.errors import DockerException
from docker.transport import UnixHTTPAdapter
from requests import RequestException

from gridquake.runtimes import scratch
from gridquake.runtimes.docker.relay import relay
from gridquake.runtimes.protocol import HarnessError, Unavailable

T = TypeVar("T")
# Each host keeps a connection open, and hung commands keep more.
_MAX_CONNECTIONS = 128
_CALL_TIMEOUT_S = 60
_INSTALL = "see https://docs.docker.com/engine/install/"
CLIENT_OF = "GRIDQUAKE_CLIENT_OF"
_connecting = threading.Lock()


class _OnePool(UnixHTTPAdapter):
    """Shares one pool. The SDK's adapter opens a connection for each new URL, and each may need a remote login."""

    def get_connection(self, url: Any, proxies: Any = None) -> Any:
        return super().get_connection("http+docker://localhost", proxies)


def docker_command(
    *arguments: str,
    environment: Mapping[str, str] | None = None,
    folder: Path | None = None,
    timeout_s: float = _CALL_TIMEOUT_S,
) -> str:
    try:
        # The command gets its own session, so that Ctrl-C does not end it while the engine goes on with its orders.
        done = subprocess.run(
            ["docker", *arguments],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=timeout_s,
            cwd=folder,
            env={**os.environ, **(environment or {})},
            start_new_session=True,
        )
    except subprocess.TimeoutExpired:
        raise HarnessError(f"`docker {arguments[0]}` did not end in {timeout_s:g} s") from None
    except OSError as error:
        raise HarnessError(f"cannot run `docker {arguments[0]}`: {error}") from None
    if done.returncode:
        said = "\n".join(done.stderr.strip().splitlines()[-3:])
        raise HarnessError(f"`docker {arguments[0]}` failed: {said}")
    return done.stdout


def lasting_client(run: str, *arguments: str) -> list[str]:
    """Returns a `docker` command that is marked with the run's name.

    The engine may never end the command's stream, so the command could outlive a killed harness. The mark lets a later
    clean-up find it.
    """
    return ["env", f"{CLIENT_OF}={run}", "docker", *arguments]


@contextmanager
def engine_errors() -> Iterator[None]:
    """Turns the SDK's errors into HarnessError. Some are OSErrors, which would look like a silent scheduler."""
    try:
        yield
    except (DockerException, RequestException) as error:
        raise HarnessError(f"the Docker engine failed: {error}") from None


def in_daemon_thread(work: Callable[[], T]) -> Future[T]:
    """Runs the work in a daemon thread.

    The engine may never end the stream of a command that hung, and a pool's thread would then keep the harness from
    exiting.
    """
    outcome: Future[T] = Future()
    outcome.set_running_or_notify_cancel()

    def run() -> None:
        try:
            with engine_errors():
                outcome.set_result(work())
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return outcome


def connect() -> docker.DockerClient:
    with _connecting:
        return _connect()


@cache
def address() -> str:
    """Returns the address of the engine that Compose uses. The SDK cannot find it, because it ignores contexts."""
    return docker_command("context", "inspect", "--format={{.Endpoints.docker.Host}}").strip()


@cache
def is_on_this_machine() -> bool:
    """Tells whether the engine shares our loopback interface.

    A local socket is no proof of that. The socket may be forwarded, or may be mounted into the container in which the
    harness runs.
    """
    return address().startswith("unix://") and connect().info()["Name"] == socket.gethostname()


@cache
def is_podman() -> bool:
    return any("Podman" in part["Name"] for part in connect().version().get("Components", ()))


def describe() -> str:
    with engine_errors():
        info = connect().info()
    compose = docker_command("compose", "version", "--short").strip()
    lines = [f"{'Podman' if is_podman() else 'engine'} {info['ServerVersion']} at {address()}, with Compose {compose}"]
    if not (info.get("MemoryLimit") and info.get("PidsLimit")):
        lines.append("it cannot cap a container's memory and processes; rootless engines need cgroup v2 for that")
    return "\n".join(lines)


@cache
def _connect() -> docker.DockerClient:
    if not shutil.which("docker"):
        raise Unavailable(f"no Docker engine answers: there is no `docker` on the path; {_INSTALL}")
    try:
        client = docker.DockerClient(way := _socket_of(address()), timeout=_CALL_TIMEOUT_S)
        client.api.mount("http+docker://", _OnePool(f"http+{way}", _CALL_TIMEOUT_S, max_pool_size=_MAX_CONNECTIONS))
        # Without this, each call would search the environment for a proxy, which a socket does not need.
        client.api.trust_env = False
    except (DockerException, HarnessError) as error:
        raise Unavailable(f"no Docker engine answers: {_why_not(error)}") from None
    try:
        docker_command("compose", "version")
    except HarnessError:
        raise Unavailable("Docker Compose 2 is missing; see https://docs.docker.com/compose/install/") from None
    return client


def _socket_of(engine: str) -> str:
    if engine.startswith("unix://"):
        return engine
    # The command line already knows the user's keys, certificates and ssh settings.
    atexit.register((held := ExitStack()).close)
    path = held.enter_context(scratch.live_folder(scratch.new_name())) / "engine"
    held.enter_context(relay(path, lasting_client(path.parent.name, "system", "dial-stdio")))
    return f"unix://{path}"


def _why_not(error: Exception) -> str:
    """Explains why no engine answers. The command line's message is clearer than the SDK's."""
    try:
        docker_command("version")
    except HarnessError as plainer:
        error = plainer
    if "permission denied" in str(error).lower():
        return f"{error} (join the group `docker`, and log in again)"
    return f"{error} (start it, or point DOCKER_HOST or `docker context use` at one)"
