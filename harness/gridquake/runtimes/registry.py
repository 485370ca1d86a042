"""Finds runtimes by name. A runtime is imported only when needed, because Docker's libraries are slow to load."""

from gridquake.history.errors import InputError, unknown
from gridquake.runtimes.protocol import Runtime

RUNTIMES = ("sim", "docker", "local", "attach")


def runtime_named(name: str) -> type[Runtime]:
    if name == "sim":
        from gridquake.runtimes.sim.runtime import SimRuntime

        return SimRuntime
    if name == "docker":
        from gridquake.runtimes.docker.runtime import DockerRuntime

        return DockerRuntime
    if name == "local":
        from gridquake.runtimes.local.runtime import LocalRuntime

        return LocalRuntime
    if name == "attach":
        from gridquake.runtimes.attach.runtime import AttachRuntime

        return AttachRuntime
    raise InputError(unknown("runtime", name, RUNTIMES))
