"""An aiokafka consumer: await each record, and let the library commit. The handler never blocks the event loop."""

import asyncio
import itertools
from collections.abc import Callable

from aiokafka import AIOKafkaConsumer, TopicPartition
from handler import POLL_TIMEOUT_S, Handler
from iterating import Partitions, arguments
from wire import Command


def consume(start: Command, handler: Handler, started: Callable[[], None]) -> None:
    asyncio.run(run(start, handler, started))


async def run(start: Command, handler: Handler, started: Callable[[], None]) -> None:
    consumer = AIOKafkaConsumer(*start["topics"], **arguments(start))
    started()
    async with consumer:
        partitions = Partitions(consumer, handler, TopicPartition)
        while not handler.closing:
            partitions.update()
            if handler.wants_sleep():
                await asyncio.to_thread(handler.sleep_if_requested)
            # One record at a time, as in "async for", which would never return to see a command
            # while idle. Cancelling getone() instead would turn max_poll_interval_ms off for good.
            fetched = await consumer.getmany(timeout_ms=POLL_TIMEOUT_S * 1000, max_records=1)
            for record in itertools.chain(*fetched.values()):
                if partitions.accept(record):
                    await asyncio.to_thread(handler.handle)
