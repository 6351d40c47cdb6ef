"""A kernel's sockets are closed however it ends. Left to the cycle collector, they would hang the gateway."""

import asyncio
import os

import pytest

from host.knowledge.skills.kernel.handle import Kernel


@pytest.mark.parametrize("step", ["start", "stop"])
async def test_a_step_that_is_cancelled_leaves_no_socket_open(tmp_path, monkeypatch, step):
    made, wait_until_ready = asyncio.Queue(), Kernel._until_ready

    async def note(kernel):
        made.put_nowait(kernel)
        await wait_until_ready(kernel)

    monkeypatch.setattr(Kernel, "_until_ready", note)
    task = asyncio.create_task(Kernel.start(os.environ | {"GATEWAY_HOME": str(tmp_path)}, 1000))
    kernel = await made.get()
    if step == "stop":
        await task
        task = asyncio.create_task(kernel.stop())
        await asyncio.sleep(0)  # lets it begin
    task.cancel()
    await asyncio.wait([task])
    is_closed = kernel._client.context.closed
    await kernel.stop()
    assert task.cancelled() and is_closed
