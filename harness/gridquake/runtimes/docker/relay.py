"""A private socket that leads through a command's stdin and stdout. It reaches a remote place with no open port."""

import socket
import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from gridquake.runtimes.protocol import HarnessError


@contextmanager
def relay(path: Path, argv: list[str]) -> Iterator[None]:
    """Each connection gets a process of its own, which ends when either end hangs up."""

    def serve() -> None:
        with suppress(OSError):
            while True:
                with listener.accept()[0] as connection:
                    end = connection.fileno()
                    # In a session of its own, so that Ctrl-C leaves it there for us to clean up with.
                    process = subprocess.Popen(
                        argv, stdin=end, stdout=end, stderr=subprocess.DEVNULL, start_new_session=True
                    )
                threading.Thread(target=process.wait, daemon=True).start()

    with socket.socket(socket.AF_UNIX) as listener:
        try:
            listener.bind(str(path))
        except OSError as error:
            raise HarnessError(f"cannot listen at {path}: {error}; set TMPDIR to a short path") from None
        listener.listen(socket.SOMAXCONN)
        threading.Thread(target=serve, daemon=True).start()
        try:
            yield
        finally:
            with suppress(OSError):
                listener.shutdown(socket.SHUT_RDWR)
