"""Connects one locust user to the scheduler, through the gateway. This module runs in locust's process."""

import os
import socket
from collections.abc import Sequence
from typing import Literal

import gevent
from locust.env import Environment
from locust.exception import StopUser
from msgspec import Struct, json

from gridquake.load import messages

# A user pauses this long after a failed command, as a person or a script would.
_PAUSE_S = 0.2
_decode = json.Decoder(messages.Outcome).decode


class Client:
    """Sends one user's commands. Each command is recorded in the run's history and in locust's own statistics."""

    def __init__(self, environment: Environment, gateway: str) -> None:
        self._environment = environment
        self._socket = socket.socket(socket.AF_UNIX)
        try:
            self._socket.connect(gateway)
        except OSError as error:
            raise StopUser(f"gridquake's gateway is not at {gateway}: {error}") from None
        self._lines = self._socket.makefile("rb")
        welcome = json.decode(self._ask(messages.Hello(os.getpid())), type=messages.Welcome)
        self.is_paced, self.most_jobs, self.agents = welcome.is_paced, welcome.most_jobs, welcome.agents

    def submit(
        self, count: int = 1, lasts: float | None = None, after: str | None = None, options: Sequence[str] = ()
    ) -> str | None:
        """Submits jobs that run for `lasts` seconds. Returns a name for the jobs, or None if they were not accepted."""
        outcome = self._command("submit", messages.Submit(count, lasts, [after] if after else [], list(options)))
        return outcome.job if outcome.reply == "acknowledged" else None

    def status(self) -> None:
        self._command("status", messages.Status())

    def cancel(self, job: str) -> None:
        self._command("cancel", messages.Cancel(job))

    def drain(self, host: str) -> None:
        self._order("drain", host)

    def undrain(self, host: str) -> None:
        self._order("undrain", host)

    def await_turn(self) -> None:
        """Waits for this user's turn, at a fixed rate or in a replay.

        The next command is timed from when the turn was due.
        """
        if self.is_paced:
            self._ask(messages.Turn())

    def close(self) -> None:
        self._lines.close()
        self._socket.close()

    def _order(self, verb: Literal["drain", "undrain"], host: str) -> None:
        self._command(verb, messages.HostOrder(verb, host))

    def _command(self, name: str, request: Struct) -> messages.Outcome:
        outcome = _decode(self._ask(request))
        if outcome.reply != "dropped":
            failure = None if outcome.reply == "acknowledged" else RuntimeError(outcome.reply)
            self._environment.events.request.fire(  # type: ignore[no-untyped-call]
                request_type="command",
                name=name,
                # A failure gets no time, because a refused connection fails at once and would look like a quick answer.
                response_time=None if failure else 1000 * outcome.took_s,
                response_length=0,
                exception=failure,
            )
            if failure and not self.is_paced:
                gevent.sleep(_PAUSE_S)
        return outcome

    def _ask(self, message: Struct) -> bytes:
        try:
            self._socket.sendall(json.encode(message) + b"\n")
            line = self._lines.readline()
        except OSError:
            line = b""
        if not line:
            raise StopUser("the run is over")
        return line
