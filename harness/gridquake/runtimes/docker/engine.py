"""Reaching the Docker engine, through its SDK and its command line."""

import os
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from functools import cache

import docker
from docker.errors import DockerException

from gridquake.runtimes.protocol import HarnessError, Unavailable

# Each host keeps a connection open, and hung commands keep more.
MAX_CONNECTIONS = 128


def docker_command(*arguments: str, environment: Mapping[str, str] | None = None) -> str:
    try:
        done = subprocess.run(
            ["docker", *arguments],
            capture_output=True,
            text=True,
            timeout=120,
            env={**os.environ, **(environment or {})},
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise HarnessError(f"cannot run `docker {arguments[0]}`: {error}") from None
    if done.returncode:
        raise HarnessError(f"`docker {arguments[0]}` failed: {done.stderr.strip()}")
    return done.stdout


@cache
def connect() -> docker.DockerClient:
    environment = dict(os.environ)
    if "DOCKER_HOST" not in environment:
        # The SDK knows nothing of contexts, and must reach the same engine as Compose does.
        with suppress(HarnessError):
            host = docker_command("context", "inspect", "--format={{.Endpoints.docker.Host}}").strip()
            environment["DOCKER_HOST"] = host
    try:
        client = docker.from_env(max_pool_size=MAX_CONNECTIONS, environment=environment)
    except DockerException as error:
        raise Unavailable(f"no Docker engine answers: {error}") from None
    try:
        docker_command("compose", "version")
    except HarnessError as error:
        raise Unavailable(f"Docker Compose, version 2 or later, is needed: {error}") from None
    return client
