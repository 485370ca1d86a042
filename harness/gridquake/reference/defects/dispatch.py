"""After Grid Engine issue 2842, as first reported: listeners waited on dispatches to unreachable hosts."""

import asyncio

from ..master.policies import Delivery


async def wait_for_delivery(deliver: Delivery, tasks: asyncio.TaskGroup) -> None:
    await deliver()
