"""After "condor_off using -name vs -addr" on condor-users: an address skipped the look-up of the host."""

from collections.abc import Mapping
from copy import copy

from .. import api
from ..master.hosts import Host
from ..master.policies import find_host


def make_up_a_record_for_an_address(hosts: Mapping[str, Host], command: api.ControlHost) -> Host | None:
    host = find_host(hosts, command)
    if host and command.by == "address":
        return Host(copy(host.registration), host.heard_at, lost=True)
    return host
