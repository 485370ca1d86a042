"""A long-lived `sh` on a host. Scripts are sent on stdin, so no login shell ever parses them."""

import asyncio
import os
import secrets
import shlex
import signal
from asyncio.subprocess import PIPE, Process
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from gridquake.runtimes.protocol import HarnessError, Output

_OPEN_TIMEOUT_S = 60
_MAX_OUTPUT_BYTES = 2**26


class Way(NamedTuple):
    """How to open a shell on a host."""

    where: str
    argv: tuple[str, ...]
    prelude: str = ""


class ShellEnded(HarnessError):
    """The shell has ended. This is not an OSError, because a lost connection says nothing about the scheduler."""


class Shell:
    def __init__(self, process: Process, where: str) -> None:
        assert process.stdin and process.stdout and process.stderr
        self._process = process
        self._stdin, self._stdout, self._stderr = process.stdin, process.stdout, process.stderr
        self._where = where
        self._mark = f"gridquake-{secrets.token_hex(8)}"

    @classmethod
    async def open(cls, way: Way) -> "Shell":
        argv = way.argv
        try:
            # Use a new session, so that the shell survives Ctrl-C and we can use it to clean up.
            process = await asyncio.create_subprocess_exec(
                *argv, stdin=PIPE, stdout=PIPE, stderr=PIPE, limit=_MAX_OUTPUT_BYTES, start_new_session=True
            )
        except OSError as error:
            raise HarnessError(f"cannot run {argv[0]}: {error.strerror}") from None
        shell = cls(process, way.where)
        try:
            async with asyncio.timeout(_OPEN_TIMEOUT_S):
                # This also discards whatever the login prints.
                opened = await shell.ask(f"eval {shlex.quote(way.prelude)}")
            if opened.status:
                raise HarnessError(f"`prelude` failed on {shell._where}: {opened.stderr.strip()}")
        except BaseException as error:
            await shell.kill()
            if isinstance(error, TimeoutError):
                raise HarnessError(f"no shell on {shell._where} after {_OPEN_TIMEOUT_S} s") from None
            raise
        return shell

    async def ask(self, script: str) -> Output:
        self.send(f"{{ {script}\n}} </dev/null; printf '\\n%s %03d\\n' {self._mark} $?; echo {self._mark} >&2")
        mark = self._mark.encode()
        streams = self._stdout.readuntil(b"\n" + mark), self._stderr.readuntil(mark + b"\n")
        stdout, stderr = await asyncio.gather(*streams, return_exceptions=True)
        if not (isinstance(stdout, bytes) and isinstance(stderr, bytes)):
            cause = stderr.partial if isinstance(stderr, asyncio.IncompleteReadError) else b""
            raise ShellEnded(f"the shell on {self._where} has ended: {cause.decode(errors='replace').strip()}")
        status = int(await self.read_line())
        return Output(status, *(text[: -len(mark) - 1].decode(errors="replace") for text in (stdout, stderr)))

    def send(self, line: str) -> None:
        self._stdin.write(f"{line}\n".encode())

    async def read_line(self) -> str:
        if not (line := await self._stdout.readline()):
            raise ShellEnded(f"the shell on {self._where} has ended")
        return line.decode(errors="replace").strip()

    async def finish(self) -> Output:
        """Closes the shell's input, and waits for the shell to end."""
        self._stdin.close()
        stdout, stderr = await self._process.communicate()
        return Output(await self._process.wait(), stdout.decode(errors="replace"), stderr.decode(errors="replace"))

    async def kill(self) -> None:
        self._stdin.close()
        # Kill the whole group. On this machine, a hung command would otherwise keep the pipes open.
        with suppress(ProcessLookupError):
            if self._process.returncode is None:
                os.killpg(self._process.pid, signal.SIGKILL)
        await self._process.wait()


class Shells:
    """A pool of shells. It opens as many shells as are needed at once, and reuses them for later scripts."""

    def __init__(self, way_to: Callable[[str], Way]) -> None:
        self._way_to = way_to
        self._idle: dict[str, list[Shell]] = {}
        # sshd refuses a client that has many logins in progress.
        self._opening = asyncio.Semaphore(4)

    async def open(self, host: str) -> Shell:
        async with self._opening:
            return await Shell.open(self._way_to(host))

    async def ask(self, host: str, script: str) -> Output:
        idle = self._idle.setdefault(host, [])
        shell = idle.pop() if idle else await self.open(host)
        try:
            output = await shell.ask(script)
        except BaseException:
            await shell.kill()
            raise
        idle.append(shell)
        return output

    async def must(self, host: str, script: str, purpose: str) -> str:
        output = await self.ask(host, script)
        if output.status:
            raise HarnessError(f"could not {purpose} on {self._way_to(host).where}: {output.stderr.strip()}")
        return output.stdout

    async def close(self) -> None:
        await asyncio.gather(*(shell.kill() for shells in self._idle.values() for shell in shells))
