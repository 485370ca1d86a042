"""Builds the command that opens a shell on a site's host."""

import shlex

from gridquake.runtimes.shell import Way
from gridquake.scenario.site import Site

# ssh uses the first value of each option, so the site's own options come before these defaults.
_SSH_OPTIONS = ["-T", "-oBatchMode=yes", "-oConnectTimeout=20", "-oServerAliveInterval=15"]


def way_to(site: Site, hostname: str) -> Way:
    """Returns how to open a shell on a host. An empty hostname means the login host."""
    remote = f"{site.hop} {shlex.quote(hostname)} sh" if hostname else "sh"
    argv = ("ssh", *site.ssh_options, *_SSH_OPTIONS, "--", site.ssh, remote) if site.ssh else ("sh", "-c", remote)
    return Way(hostname or site.ssh or "this machine", argv, site.prelude)
