"""The gateway's end of one kernel."""

import asyncio
import json
import os
import secrets
import shutil
import sys
import tempfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from jupyter_client.asynchronous.client import AsyncKernelClient
from jupyter_client.connect import write_connection_file

from host.errors import Unavailable
from host.skills.calls import Outcome
from host.skills.kernel.output import Output

START_TIMEOUT_S = 60
INTERRUPT_GRACE_S = 5
STOP_TIMEOUT_S = 10

# In a kernel's own GATEWAY_HOME the owner's token is the agents' one, so `Client()` and the `gateway` command both
# reach the gateway with an agent's rights.
_HOME_LINKS = {
    "token": "agent-token",
    **{name: name for name in ("agent-token", "runtime.json", "gateway.toml", "commons", "skills")},
}


class Kernel:
    def __init__(self, keeper: asyncio.subprocess.Process, client: AsyncKernelClient, output: Output) -> None:
        self._keeper, self._client, self._output = keeper, client, output
        self._ended = asyncio.create_task(keeper.wait())
        self._stopping = False

    @classmethod
    async def start(cls, environment: Mapping[str, str], max_output_bytes: int) -> Self:
        home = Path(environment["GATEWAY_HOME"])
        folder = home / "kernels" / secrets.token_hex(6)
        # A socket's path must be short, so those lie elsewhere. Without the key, which stays here, they take no order.
        connection_file, sockets = folder / "connection.json", ""
        reading, writing = os.pipe()
        try:
            (folder / "work").mkdir(parents=True)
            for link, target in _HOME_LINKS.items():
                (folder / link).symlink_to(home / target)
            sockets = tempfile.mkdtemp(prefix="andon-")
            _, connection = write_connection_file(
                str(connection_file), ip=f"{sockets}/k", transport="ipc", key=secrets.token_hex(32).encode()
            )
            keeper = await asyncio.create_subprocess_exec(
                *(sys.executable, "-P", "-m", "host.skills.kernel.keeper", connection_file, folder, sockets),
                cwd=folder / "work",
                env={**environment, "GATEWAY_HOME": str(folder), "IPYTHONDIR": str(folder)},
                stdin=asyncio.subprocess.PIPE,
                stdout=writing,
                stderr=writing,
                start_new_session=True,
            )
        except OSError as error:
            os.close(reading)
            for made in (folder, sockets):
                shutil.rmtree(made, ignore_errors=True)
            raise Unavailable(f"cannot start a kernel ({error}); check the disk and the limit on processes") from error
        finally:
            os.close(writing)
        client = AsyncKernelClient()
        client.load_connection_info(connection)
        kernel = cls(keeper, client, Output(reading, max_output_bytes))
        await kernel._until_ready()
        connection_file.unlink(missing_ok=True)
        return kernel

    @property
    def pid(self) -> int:
        return self._keeper.pid

    @property
    def is_alive(self) -> bool:
        return not (self._stopping or self._ended.done())

    async def call(self, order: Mapping[str, Any], timeout_s: float) -> Outcome:
        self._client.execute(json.dumps({**order, "timeout_s": timeout_s}), allow_stdin=False, stop_on_error=False)
        try:
            outcome = await self._outcome(timeout_s)
        except asyncio.CancelledError:
            self.hang_up()  # its reply would pass for the next call's
            raise
        output, is_cut = self._output.take()
        return replace(outcome, output=output, truncated=outcome.truncated or is_cut)

    def hang_up(self) -> None:
        """Have the keeper end it, without waiting for that."""
        self._stopping = True
        assert self._keeper.stdin
        self._keeper.stdin.close()

    async def stop(self) -> None:
        self.hang_up()
        await asyncio.wait([self._ended], timeout=STOP_TIMEOUT_S)
        self._output.close()
        self._client.context.destroy(linger=0)

    async def _until_ready(self) -> None:
        self._client.kernel_info()
        try:
            ready = await self._reply(START_TIMEOUT_S)
        except asyncio.CancelledError:
            self.hang_up()
            raise
        last_words = self._output.take()[0].strip()[-500:]
        if not ready:
            await self.stop()
            raise Unavailable(f"the kernel did not start ({last_words or 'no answer'}); reinstall the extra `skills`")

    async def _outcome(self, timeout_s: float) -> Outcome:
        if reply := await self._reply(timeout_s + INTERRUPT_GRACE_S):
            return Outcome(**json.loads(reply["outcome"]))
        if not self.is_alive:
            cause = "was stopped" if self._stopping else f"ended with status {self._keeper.returncode}"
            return Outcome("crashed", error=f"the kernel {cause}, and its state is lost")
        await self.stop()
        return Outcome("timeout", error=f"it ignored an interrupt after {timeout_s:g} s, so its kernel was ended")

    async def _reply(self, timeout_s: float) -> dict[str, Any] | None:
        """None if the time is up or the kernel has ended."""
        if not self.is_alive:
            return None
        receiving = asyncio.ensure_future(self._client.get_shell_msg())
        try:
            await asyncio.wait([receiving, self._ended], timeout=timeout_s, return_when=asyncio.FIRST_COMPLETED)
            return receiving.result()["content"] if receiving.done() and not receiving.cancelled() else None
        finally:
            receiving.cancel()
