"""Opens a shell in a cluster that a failed run has kept."""

import sys

from gridquake.history.errors import InputError, unknown
from gridquake.runtimes import scratch
from gridquake.runtimes.docker.composition import sidecar_of
from gridquake.runtimes.docker.engine import engine_errors
from gridquake.runtimes.docker.project import containers_of
from gridquake.runtimes.protocol import ADMIN

_BEST_SHELL = "command -v bash >/dev/null && exec bash || exec sh"


def shell_command(cluster: str | None, host: str | None, command: str | None) -> list[str]:
    """Returns the command that opens the shell. The default is the master of the newest kept cluster."""
    if not (clusters := scratch.kept()):
        raise InputError("no cluster is kept; run with --keep-failed first")
    if cluster and cluster not in clusters:
        raise InputError(unknown("kept cluster", cluster, clusters))
    with engine_errors():
        containers = containers_of(cluster or clusters[-1])
    hosts = sorted((name for name in containers if sidecar_of(name) in containers), key=lambda it: (it != "master", it))
    if not hosts:
        raise InputError("the kept cluster is not in this engine; `gridquake clean` forgets it")
    if host and host not in containers:
        raise InputError(unknown("host", host, hosts))
    if (container := containers[host or hosts[0]]).status != "running":
        raise InputError(f"{host or hosts[0]} has stopped; `docker cp {container.name}:PATH .` gets its files")
    terminal = ["--tty"] if sys.stdin.isatty() and sys.stdout.isatty() else []
    options = ["--interactive", *terminal, f"--user={ADMIN}"]
    return ["docker", "exec", *options, str(container.name), "sh", "-c", command or _BEST_SHELL]
