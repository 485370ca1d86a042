"""Undoes our changes from the host itself, so that they are undone even if the harness has died.

A guard is a shell that remembers the last whole line that it received. It runs that line when the harness disconnects
or a time limit passes. A successful run also ends by disconnecting, so every run tests the guard.
"""

import asyncio
import shlex

from gridquake.runtimes.protocol import HarnessError
from gridquake.runtimes.shell import Shell

_GUARD = """
cd /; trap '' HUP PIPE; echo armed
timeout {seconds} cat | {{
    while IFS= read -r line; do undo=$line; echo noted; done
    failed=0
    # When the harness dies, all guards act at once, and one undo may depend on an undo on another host.
    retry() {{
        for pause in 1 2 4 8 16; do why=$(eval "$2" 2>&1) && return; sleep $pause; done
        failed=1; echo "could not $1: $why"; logger -t gridquake "could not $1" 2>/dev/null
    }}
    # Once the connection is gone, a command that printed to it would fail half-way.
    said=$(eval "$(printf %b "$undo")" </dev/null 2>&1; exit $failed)
    failed=$?
    echo "$said" >&2
    exit $failed
}}
"""
_ANSWER_TIMEOUT_S = 60
_UNDO_TIMEOUT_S = 120


class Guard:
    def __init__(self, shell: Shell) -> None:
        self._shell = shell
        self._undo_scripts: dict[str, str] = {}
        self._turn = asyncio.Lock()
        self._unanswered = 0

    async def arm(self, seconds: int) -> None:
        self._shell.send(f"exec sh -c {shlex.quote(_GUARD.format(seconds=seconds))}")
        await self._wait_for_answer()

    async def owe(self, key: str, script: str | None) -> None:
        """Sets or removes an undo script, and waits until the guard has it. The newest script runs first."""
        if script:
            self._undo_scripts[key] = script
        else:
            self._undo_scripts.pop(key, None)
        undos = (shlex.join(["retry", *owed]) for owed in self._undo_scripts.items())
        self._shell.send("\n".join(reversed(list(undos))).replace("\\", "\\\\").replace("\n", "\\n"))
        await self._wait_for_answer()

    async def release(self) -> str:
        """Makes the guard run its undo scripts. Returns a description of what could not be undone, if anything."""
        try:
            async with asyncio.timeout(_UNDO_TIMEOUT_S):
                output = await self._shell.finish()
        except TimeoutError:
            await self._shell.kill()
            return f"still undoing after {_UNDO_TIMEOUT_S} s: {', '.join(self._undo_scripts)}"
        return (output.stderr.strip() or f"the guard ended with status {output.status}") if output.status else ""

    async def _wait_for_answer(self) -> None:
        # A caller that was cancelled leaves its answer unread.
        self._unanswered += 1
        try:
            async with self._turn, asyncio.timeout(_ANSWER_TIMEOUT_S):
                while self._unanswered:
                    await self._shell.read_line()
                    self._unanswered -= 1
        except TimeoutError:
            raise HarnessError("the guard that undoes our changes does not answer") from None
