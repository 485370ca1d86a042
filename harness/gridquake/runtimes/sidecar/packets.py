"""Black holes and partitions, with nftables. Each fault has a table of its own, so that faults compose."""

import errno
import select
import socket
import subprocess
from contextlib import ExitStack

# Nothing listens here, so a reachable peer refuses at once.
_CLOSED_PORT = 9
_SILENCE_S = 0.1


def nft(script: str) -> str:
    done = subprocess.run(["nft", "-f", "-"], input=script, capture_output=True, text=True)
    if done.returncode:
        raise OSError(f"nft: {done.stderr.strip()}")
    return done.stdout


def drop(fault: int, ips: list[str]) -> None:
    # On input: a drop on output would tell the sender, as real loss does not.
    rule = f"ip saddr {{ {', '.join(ips)} }} drop"
    nft(f"table ip fault_{fault} {{ chain input {{ type filter hook input priority 0; {rule}; }}; }}\n")


def undrop(fault: int) -> None:
    nft(f"delete table ip fault_{fault}\n")


def reaches(ips: list[str]) -> bool:
    """Whether any of these peers answers a packet."""
    with ExitStack() as stack:
        probes = [stack.enter_context(socket.socket()) for _ in ips]
        for probe, ip in zip(probes, ips, strict=True):
            probe.setblocking(False)
            if probe.connect_ex((ip, _CLOSED_PORT)) != errno.EINPROGRESS:
                return True
        return bool(select.select([], probes, [], _SILENCE_S)[1])
