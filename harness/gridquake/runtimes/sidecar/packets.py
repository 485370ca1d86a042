"""Black holes, partitions and loss, with nftables. Each fault has a table of its own, so that faults compose."""

import select
import socket
import subprocess
import time
from contextlib import ExitStack

# Nothing listens here, so a reachable peer refuses at once.
_CLOSED_PORT = 9
_SILENCE_S = 0.1


def nft(script: str) -> str:
    done = subprocess.run(["nft", "-f", "-"], input=script, capture_output=True, text=True)
    if done.returncode:
        raise OSError(f"nft: {done.stderr.strip()}")
    return done.stdout


def drop(fault: int, called: list[str], callers: list[str], percent: int) -> None:
    """Drops the packets of connections to some peers, and from others."""
    both, matches = set(called) & set(callers), []
    # The first also cuts a daemon's way to the proxy of a link, which would otherwise answer for the peer.
    for match, ips in (("ct original ip daddr", called), ("ct original ip saddr", callers), ("ip saddr", both)):
        if ips and not (percent and both and match != "ip saddr"):
            matches.append(f"{match} {{ {', '.join(ips)} }}")
    chance = f"numgen random mod 100 < {percent}" if percent else ""
    rules = "".join(f"{match} {chance} counter drop; " for match in matches)
    # On input: a drop on output would tell the sender, as real loss does not.
    nft(f"table ip fault_{fault} {{ chain input {{ type filter hook input priority 0; {rules}}}; }}\n")


def remove_table(fault: int) -> None:
    nft(f"delete table ip fault_{fault}\n")


def count_answers(ips: list[str], times: int) -> int:
    """Sends each of these peers so many packets."""
    with ExitStack() as stack:
        probes = {stack.enter_context(socket.socket()): ip for ip in ips * times}
        waiting = select.poll()
        for probe, ip in probes.items():
            probe.setblocking(False)
            probe.connect_ex((ip, _CLOSED_PORT))
            waiting.register(probe, select.POLLOUT)
        time.sleep(_SILENCE_S)
        return len(waiting.poll(0))
