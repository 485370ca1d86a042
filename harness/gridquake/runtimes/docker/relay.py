"""A private socket that leads to a command's stdin and stdout. It reaches a remote place without an open port."""

import socket
import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from gridquake.runtimes.protocol import HarnessError


@contextmanager
def relay(path: Path, argv: list[str]) -> Iterator[None]:
    """Starts the command once for each connection. The process ends when either side hangs up."""

    def serve() -> None:
        with suppress(OSError):
            while True:
                with listener.accept()[0] as connection:
                    end = connection.fileno()
                    # The process gets its own session, so that it survives Ctrl-C and the clean-up can still use it.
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
