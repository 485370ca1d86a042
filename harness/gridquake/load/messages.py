"""The messages between locust's users and the gateway. Each message is one JSON object on one line."""

import tempfile
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta, Struct

# These variables are set for a locust that gridquake has started.
GATEWAY_VARIABLE, MIX_VARIABLE = "GRIDQUAKE_GATEWAY", "GRIDQUAKE_MIX"


def new_socket_path() -> Path:
    """Returns a path for the socket in a new folder, which only the current user may enter."""
    return Path(tempfile.mkdtemp(prefix="gridquake-"), "gateway")


class Hello(Struct):
    pid: int


class Welcome(Struct):
    # Whether users must wait for their turns. Otherwise users set their own pace.
    is_paced: bool
    # The most jobs that one submit may have, and the hosts that may be drained.
    most_jobs: int
    agents: list[str]


class Turn(Struct, tag="turn"):
    pass


class Submit(Struct, tag="submit", omit_defaults=True):
    count: Annotated[int, Meta(ge=1, le=100_000)] = 1
    # The default is the run time of the trace's job, or else the run's --job-time.
    lasts_s: Annotated[float, Meta(ge=0, le=1e7)] | None = None
    after: list[str] = []
    options: list[str] = []


class Status(Struct, tag="status"):
    pass


class Cancel(Struct, tag="cancel"):
    job: str


class HostOrder(Struct, tag="host"):
    verb: Literal["drain", "undrain"]
    host: str


Request = Turn | Submit | Status | Cancel | HostOrder


class Outcome(Struct, omit_defaults=True):
    # `dropped` means that the request was not sent, because its stage ended first.
    reply: Literal["acknowledged", "refused", "unanswered", "dropped"]
    took_s: float = 0
    # The name that a submit has given to its jobs.
    job: str = ""
