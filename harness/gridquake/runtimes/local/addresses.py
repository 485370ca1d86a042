"""Gives each run its own loopback addresses, so that daemons can keep their usual ports."""

import secrets
import socket
from contextlib import suppress

from gridquake.runtimes.protocol import HarnessError
from gridquake.scenario.topology import Topology

_CLAIM_PORT = 8473


class Addresses:
    """The addresses of one run. Host H is 127.RUN.0.H, and the proxy from host S to host H is 127.RUN.S.H."""

    def __init__(self, topology: Topology) -> None:
        self._numbers = {host: number for number, host in enumerate(topology.hosts, 1)}
        # This socket stays bound during the run, so that other runs do not choose the same addresses.
        self._claim = socket.socket()
        for self._run in secrets.SystemRandom().sample(range(1, 255), 254):
            with suppress(OSError):
                self._claim.bind((self.spare, _CLAIM_PORT))
                return
        self._claim.close()
        raise HarnessError("no free loopback address was found for the hosts")

    @property
    def spare(self) -> str:
        return f"127.{self._run}.0.254"

    def of(self, host: str, through_proxy_from: str | None = None) -> str:
        return f"127.{self._run}.{self._numbers[through_proxy_from] if through_proxy_from else 0}.{self._numbers[host]}"

    def release(self) -> None:
        self._claim.close()
