"""Makes the name service slow or failing, by diverting the host's queries to Docker's DNS through a relay."""

import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from . import processes
from .packets import nft

_DOCKERS = ("127.0.0.11", 53)
# This mark is set on the relay's own queries, which must not be diverted.
_MARK = 1
_SERVER_FAILURE = b"\x81\x82"


class NameFaults:
    def __init__(self, daemons: Callable[[], list[int]]) -> None:
        self._daemons = daemons
        self._met: set[int] = set()

    def divert(self, fault: int, delay_s: float, fails: bool) -> None:
        relay = socket.socket(type=socket.SOCK_DGRAM)
        relay.bind(("127.0.0.1", 0))

        def answer(query: bytes, client: tuple[str, int]) -> None:
            due_at = time.monotonic() + delay_s
            # Check the caller now, because it may give up and close its socket. Check again later, because the watcher
            # may not yet have found a daemon that has just started.
            self._note_caller(fault, client[1])
            time.sleep(max(0, due_at - time.monotonic()))
            self._note_caller(fault, client[1])
            with suppress(OSError):
                relay.sendto(query[:2] + _SERVER_FAILURE + query[4:] if fails else _forward(query), client)

        def serve() -> None:
            while True:
                # If no more threads can start, the query is lost, as on any overloaded server.
                with suppress(RuntimeError):
                    threading.Thread(target=answer, args=relay.recvfrom(4096), daemon=True).start()

        threading.Thread(target=serve, daemon=True).start()
        rule = f"meta mark != {_MARK} ip daddr {_DOCKERS[0]} udp dport 53 dnat to 127.0.0.1:{relay.getsockname()[1]}"
        nft(f"table ip fault_{fault} {{ chain output {{ type nat hook output priority -101; {rule}; }}; }}\n")

    def was_met(self, fault: int) -> bool:
        return fault in self._met

    def _note_caller(self, fault: int, port: int) -> None:
        if fault not in self._met and self._is_a_daemons(port):
            self._met.add(fault)

    def _is_a_daemons(self, port: int) -> bool:
        """Returns whether a daemon owns this UDP port. Look-ups by jobs, tools and our own check do not count."""
        sockets = processes.udp_sockets(port)
        try:
            return any(not sockets.isdisjoint(processes.open_files(pid)) for pid in self._daemons())
        except PermissionError:
            # The engine does not let us see a daemon's sockets, and the look-up may be any program's.
            return False


def look_up(name: str) -> tuple[bool, float]:
    """Looks up a name. Returns whether the name was found, and how long the look-up took."""
    began, found = time.monotonic(), False
    with suppress(OSError):
        found = bool(socket.gethostbyname(name))
    return found, time.monotonic() - began


def _forward(query: bytes) -> bytes:
    with socket.socket(type=socket.SOCK_DGRAM) as upstream:
        upstream.setsockopt(socket.SOL_SOCKET, socket.SO_MARK, _MARK)
        upstream.settimeout(2)
        upstream.sendto(query, _DOCKERS)
        return upstream.recv(4096)
