"""The `docker` runtime: a cluster of containers, together with the faults that can be made on it."""

from dataclasses import replace
from typing import Any

from gridquake.runtimes.docker.containers import Containers
from gridquake.runtimes.docker.faults import MAKERS
from gridquake.runtimes.docker.faults.links import CutOff
from gridquake.runtimes.protocol import Fault
from gridquake.runtimes.watched.maker import Maker


class DockerRuntime(Containers):
    makers = MAKERS

    def _new_maker(self, fault: Fault) -> Maker[Any]:
        if self._topology.hosts[fault.hosts[0]].pack:
            return CutOff(self, fault)
        return super()._new_maker(replace(fault, peers=list(dict.fromkeys(map(self._topology.place_of, fault.peers)))))
