"""Defects in commands on hosts."""

from collections.abc import Mapping
from copy import copy

from .. import api
from ..master.hosts import Host
from ..master.policies import find_host
from ..master.pool import Pool


def make_up_a_record_for_an_address(hosts: Mapping[str, Host], command: api.ControlHost) -> Host | None:
    """Returns a copy of the host's record when the command gives an address.

    In "condor_off using -name vs -addr" on condor-users, an address skipped the look-up of the host.
    """
    host = find_host(hosts, command)
    if host and command.by == "address":
        return Host(copy(host.registration), host.heard_at, lost=True)
    return host


class ResetsHostsOnReconfigure(Pool):
    def reconfigure(self) -> None:
        super().reconfigure()
        for host in self.hosts.values():
            host.registration.drained = False


class DeletesRemovedHosts(Pool):
    def _evict_all(self, host: Host) -> None:
        del self.hosts[host.registration.address]
        super()._evict_all(host)
