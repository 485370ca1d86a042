"""The limits on open files and connections, for this process and for the hosts of a large cluster."""

import resource
from contextlib import suppress

# This is enough for the master of 5,000 agents. A far higher limit slows programs that close every descriptor.
ENOUGH = 65536
# macOS reports no hard limit, but may still refuse a limit above this number.
_MOST_ON_MACOS = 10240


def raise_own_limit() -> None:
    """Raises this process's limit. A shell on macOS allows only 256 descriptors, which a few clusters use up."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    for wanted in (ENOUGH, _MOST_ON_MACOS):
        most = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
        with suppress(ValueError, OSError):
            if soft != resource.RLIM_INFINITY and soft < most:
                resource.setrlimit(resource.RLIMIT_NOFILE, (most, hard))
            return
