"""A Dask cluster of one process on the loopback interface. It prints its address."""

import asyncio

from distributed import Scheduler, Worker

PRIVATE = {"host": "127.0.0.1", "dashboard": False, "dashboard_address": "127.0.0.1:0"}


async def serve():
    async with Scheduler(port=0, **PRIVATE) as scheduler, Worker(scheduler.address, **PRIVATE):
        print(scheduler.address, flush=True)
        await scheduler.finished()


asyncio.run(serve())
