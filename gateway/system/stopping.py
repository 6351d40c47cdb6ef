"""How a long-running command hears that it should stop, and ends its tasks."""

import asyncio
import os
import signal


def stop_signal() -> asyncio.Event:
    stop, loop = asyncio.Event(), asyncio.get_running_loop()
    if os.name == "nt":  # whose event loops take no signals
        signal.signal(signal.SIGINT, lambda *_: loop.call_soon_threadsafe(stop.set))
        return stop
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        if signal.getsignal(number) is not signal.SIG_IGN:  # as under nohup
            loop.add_signal_handler(number, stop.set)
    return stop


async def cancel_all(tasks: list[asyncio.Task[None]]) -> None:
    # A library's timeout can swallow a cancellation that lands at the same moment, so ask until all have ended.
    while pending := [task for task in tasks if not task.done()]:
        for task in pending:
            task.cancel()
        await asyncio.wait(pending, timeout=1)
