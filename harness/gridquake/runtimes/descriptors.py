"""How many files and connections this process, and the hosts of a large cluster, may have open."""

import resource
from contextlib import suppress

# Enough for the master of 5,000 agents. With far more, programs that close every descriptor become slow.
ENOUGH = 65536
# macOS reports no hard limit, and may still refuse more than this.
_MOST_ON_MACOS = 10240


def raise_own_limit() -> None:
    """A shell on macOS allows 256, which a few clusters side by side use up."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    for wanted in (ENOUGH, _MOST_ON_MACOS):
        most = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
        with suppress(ValueError, OSError):
            if soft != resource.RLIM_INFINITY and soft < most:
                resource.setrlimit(resource.RLIMIT_NOFILE, (most, hard))
            return
