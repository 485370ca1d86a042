"""Undoes our changes from the host's own side, so that it happens even if the harness has died.

A guard is a shell that remembers the last whole line that it was sent, and runs it when the harness hangs
up or its time is over. A run that ends well just hangs up, so every run puts the guard to the test.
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
    # When the harness dies, all guards act at once, and one undo may need another host's to be done.
    insist() {{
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
        self._owed: dict[str, str] = {}
        self._turn = asyncio.Lock()
        self._unanswered = 0

    async def arm(self, seconds: int) -> None:
        self._shell.send(f"exec sh -c {shlex.quote(_GUARD.format(seconds=seconds))}")
        await self._heard()

    async def owe(self, key: str, script: str | None) -> None:
        """Returns once the guard knows. The last thing owed is the first undone."""
        if script:
            self._owed[key] = script
        else:
            self._owed.pop(key, None)
        undos = (shlex.join(["insist", *owed]) for owed in self._owed.items())
        self._shell.send("\n".join(reversed(list(undos))).replace("\\", "\\\\").replace("\n", "\\n"))
        await self._heard()

    async def release(self) -> str:
        """Returns what could not be undone, if anything."""
        try:
            async with asyncio.timeout(_UNDO_TIMEOUT_S):
                output = await self._shell.finish()
        except TimeoutError:
            await self._shell.kill()
            return f"still undoing after {_UNDO_TIMEOUT_S} s: {', '.join(self._owed)}"
        return (output.stderr.strip() or f"the guard ended with status {output.status}") if output.status else ""

    async def _heard(self) -> None:
        # A caller that was cancelled leaves its answer unread.
        self._unanswered += 1
        try:
            async with self._turn, asyncio.timeout(_ANSWER_TIMEOUT_S):
                while self._unanswered:
                    await self._shell.read_line()
                    self._unanswered -= 1
        except TimeoutError:
            raise HarnessError("the guard that undoes our changes does not answer") from None
