"""From this machine to a site's hosts."""

import shlex

from gridquake.runtimes.shell import Way
from gridquake.scenario.site import Site

# ssh takes the first value of each option, so the site's own come before these.
_SSH_OPTIONS = ["-T", "-oBatchMode=yes", "-oConnectTimeout=20", "-oServerAliveInterval=15"]


def way_to(site: Site, hostname: str) -> Way:
    """With no host name, to the login host."""
    remote = f"{site.hop} {shlex.quote(hostname)} sh" if hostname else "sh"
    argv = ("ssh", *site.ssh_options, *_SSH_OPTIONS, "--", site.ssh, remote) if site.ssh else ("sh", "-c", remote)
    return Way(hostname or site.ssh or "this machine", argv, site.prelude)
