"""Connects stdin and stdout to a port of this host, for a harness that can reach the host only through the engine."""

import os
import select
import socket
import sys
from contextlib import suppress


def dial(port: int) -> None:
    with suppress(OSError), socket.create_connection((socket.gethostname(), port)) as connection:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        while data := os.read(source := select.select([0, connection.fileno()], [], [])[0][0], 2**16):
            if source:
                sys.stdout.buffer.write(data)
                sys.stdout.buffer.flush()
            else:
                connection.sendall(data)


if __name__ == "__main__":
    dial(int(sys.argv[1]))
