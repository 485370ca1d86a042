import subprocess
import sys

GIVE_UP = """
import asyncio, contextlib, threading
from gridquake.runtimes.docker.engine import in_daemon_thread

async def main():
    with contextlib.suppress(TimeoutError):
        await asyncio.wait_for(asyncio.wrap_future(in_daemon_thread(threading.Event().wait)), 0.01)
    print(await asyncio.wrap_future(in_daemon_thread(lambda: "done")))

asyncio.run(main())
"""


def test_a_command_that_never_ends_does_not_keep_the_harness_from_exiting():
    assert subprocess.run([sys.executable, "-c", GIVE_UP], capture_output=True, timeout=60).stdout == b"done\n"
