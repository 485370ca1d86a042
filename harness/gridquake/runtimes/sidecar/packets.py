"""Makes black holes, partitions and packet loss with nftables. Each fault has its own table, so faults can overlap."""

import select
import socket
import time
from contextlib import ExitStack
from functools import cache
from typing import Any

_SILENCE_S = 0.1


@cache
def library() -> Any:
    """Returns the nftables library. Running the `nft` command would take ten times as long as applying a rule."""
    from nftables import Nftables

    return Nftables()


def nft(script: str) -> str:
    status, output, complaint = library().cmd(script)
    if status:
        raise OSError(f"nft: {complaint.strip()}")
    return str(output)


def drop(fault: int, called: list[str], callers: list[str], percent: int) -> None:
    """Drops the packets of connections to the `called` peers and from the `callers`."""
    both, matches = set(called) & set(callers), []
    # The first match also blocks the path to a link's proxy, which would otherwise answer in place of the peer.
    for match, ips in (("ct original ip daddr", called), ("ct original ip saddr", callers), ("ip saddr", both)):
        if ips and not (percent and both and match != "ip saddr"):
            matches.append(f"{match} {{ {', '.join(ips)} }}")
    chance = f"numgen random mod 100 < {percent}" if percent else ""
    _drop(fault, [f"{match} {chance}" for match in matches])


def drop_ports(fault: int, ports: list[int]) -> None:
    """Drops the packets of all connections that were opened to these ports, here or on a peer."""
    _drop(fault, [f"ct original protocol tcp ct original proto-dst {{ {', '.join(map(str, ports))} }}"])


def gather_ports(first: int, last: int, into: int) -> None:
    rule = f"tcp dport {first}-{last} redirect to :{into}"
    nft(f"table ip packs {{ chain prerouting {{ type nat hook prerouting priority -100; {rule}; }}; }}\n")


def _drop(fault: int, matches: list[str]) -> None:
    rules = "".join(f"{match} counter drop; " for match in matches)
    # Drop on input. A drop on output would give the sender an error, which real packet loss does not.
    nft(f"table ip fault_{fault} {{ chain input {{ type filter hook input priority 0; {rules}}}; }}\n")


def remove_table(fault: int) -> None:
    nft(f"delete table ip fault_{fault}\n")


def count_answers(sockets: list[tuple[str, int]]) -> int:
    """Tries to connect to each address, and returns how many addresses answered."""
    with ExitStack() as stack:
        probes = {stack.enter_context(socket.socket()): (ip, port) for ip, port in sockets}
        waiting = select.poll()
        for probe, address in probes.items():
            probe.setblocking(False)
            probe.connect_ex(address)
            waiting.register(probe, select.POLLOUT)
        time.sleep(_SILENCE_S)
        return len(waiting.poll(0))
