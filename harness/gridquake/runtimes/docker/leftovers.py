"""Removes a run's containers, networks and volumes when the run ends, or later if the run was killed."""

import socket
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache, partial
from math import inf
from typing import Any, NamedTuple

import psutil
from docker.errors import APIError, NotFound

from gridquake.runtimes import scratch
from gridquake.runtimes.docker.engine import CLIENT_OF, connect, engine_errors
from gridquake.runtimes.protocol import HarnessError

PROJECT, SERVICE = "com.docker.compose.project", "com.docker.compose.service"
_OWNER, _TOKEN = "gridquake.owner", "gridquake.token"
_REMOVAL_S, _RECOUNT_S, _COMPOSE_S = 30, 5, 60


class _Thing(NamedTuple):
    id: str
    labels: dict[str, str]
    name: str
    # Only a container has a state.
    state: str
    remove: Callable[[], object]


def labels() -> dict[str, str]:
    """Returns the labels that say who owns a thing.

    Several machines may share an engine, and each machine can see only the locks of its own runs.
    """
    return {_OWNER: f"{socket.gethostname()}:{scratch.home()}", _TOKEN: scratch.token()}


def remove_leftovers(*, kept_too: bool = False) -> list[str]:
    """Removes what killed runs have left, and returns the names of the removed things."""
    removed = []
    projects: dict[str, list[_Thing]] = {}
    with engine_errors():
        for thing in _things():
            projects.setdefault(thing.labels.get(PROJECT, ""), []).append(thing)
    ours = {name for name, things in projects.items() if scratch.NAME.fullmatch(name) and _lock_would_tell(things)}
    for folder in scratch.of_the_dead(ours | scratch.names()):
        if kept_too:
            (folder / scratch.KEPT).unlink(missing_ok=True)
        _end_clients(folder.name)
        if not (folder / scratch.KEPT).exists():
            removed += remove_project(folder.name)
    return removed


def remove_project(project: str) -> list[str]:
    """Tries until the whole project is gone, because a network may still count a removed container for a while."""
    began, removed, refusal = time.monotonic(), list[str](), ""
    removed_at = -inf
    # An engine may list a container that it no longer has, until it restarts.
    gone: set[str] = set()

    def remove(thing: _Thing) -> None:
        nonlocal refusal, removed_at
        try:
            thing.remove()
            removed.append(thing.name)
            removed_at = time.monotonic()
        except NotFound:
            gone.add(thing.id)
        except APIError as error:
            refusal = f" ({thing.name}: {error.explanation})"
            if "has active endpoints" in refusal and time.monotonic() > removed_at + _RECOUNT_S:
                gone.add(thing.id)
                _tell_of_a_miscount(thing.name)
            else:
                time.sleep(0.1)

    with engine_errors(), ThreadPoolExecutor(8) as threads:
        while things := [thing for thing in _things(f"{PROJECT}={project}") if thing.id not in gone]:
            if time.monotonic() > began + _REMOVAL_S:
                raise HarnessError(f"the engine would not remove {', '.join(it.name for it in things)}{refusal}")
            # Containers are removed first, because they hold the networks and volumes.
            list(threads.map(remove, [thing for thing in things if thing.state] or things))
    return removed


@cache
def _tell_of_a_miscount(network: str) -> None:
    """Reports a race in the engine (moby/moby#42119). The run did not cause it, and waiting would not help."""
    fix = "restart the engine, and then run `gridquake clean`"
    print(f"gridquake: the engine still counts endpoints in {network}, and so keeps it; {fix}", file=sys.stderr)


def _lock_would_tell(things: list[_Thing]) -> bool:
    """Tells whether a free lock proves that the project's run is dead.

    A project with another token has its lock in a folder that is gone, or that we cannot see. Such a project counts as
    dead only if all its containers have stopped.
    """
    states = {thing.state for thing in things if thing.state}
    return things[0].labels.get(_TOKEN) == scratch.token() or states == {"exited"}


def _things(*more_labels: str) -> Iterator[_Thing]:
    api: Any = connect().api
    ours = {"label": [f"{_OWNER}={labels()[_OWNER]}", *more_labels]}
    for it in api.containers(all=True, filters=ours):
        removal = partial(api.remove_container, it["Id"], v=True, force=True)
        yield _Thing(it["Id"], it["Labels"], (it["Names"] or [it["Id"]])[0].lstrip("/"), it["State"], removal)
    for it in api.networks(filters=ours):
        yield _Thing(it["Id"], it["Labels"], it["Name"], "", partial(api.remove_network, it["Id"]))
    for it in api.volumes(ours)["Volumes"] or ():
        yield _Thing(it["Name"], it["Labels"], it["Name"], "", partial(api.remove_volume, it["Name"]))


def _end_clients(run: str) -> None:
    """Ends the run's `docker` clients. An ssh that a client started is left, as it may serve other logins."""
    composing = []
    for process in psutil.process_iter(["name"]):
        with suppress(psutil.Error):
            if process.info["name"] in ("docker", "docker-compose") and process.environ().get(CLIENT_OF) == run:
                if "compose" in process.cmdline():
                    composing.append(process)
                else:
                    process.kill()
    # The engine would go on making what a killed Compose had ordered.
    for process in psutil.wait_procs(composing, _COMPOSE_S)[1]:
        with suppress(psutil.Error):
            process.kill()
