import asyncio
from contextlib import closing

import pytest

from gridquake.runner.observing.watchdog import Watchdog
from gridquake.runtimes.sim.loop import VirtualLoop


def in_virtual_time(work):
    with closing(VirtualLoop()) as loop:
        return loop.run_until_complete(work())


def test_each_request_gets_the_whole_time_and_no_more():
    async def work():
        watchdog, ended = Watchdog(4), []
        for takes_s, pause_s in ((3, 0), (3.5, 0), (9, 0), (1, 10), (9, 0)):
            try:
                with watchdog:
                    await asyncio.sleep(takes_s)
            except TimeoutError:
                ended.append(asyncio.get_running_loop().time())
            await asyncio.sleep(pause_s)
        return ended

    assert in_virtual_time(work) == [10.5, 25.5]


@pytest.mark.parametrize("at_s", [1, 4])
def test_a_cancel_from_elsewhere_is_no_time_out(at_s):
    async def work():
        asyncio.get_running_loop().call_later(at_s, asyncio.current_task().cancel)
        with pytest.raises(asyncio.CancelledError), Watchdog(4):
            await asyncio.sleep(9)

    in_virtual_time(work)
