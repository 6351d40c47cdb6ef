"""The gateway's end of one kernel."""

import asyncio
import json
import os
import secrets
import shutil
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from jupyter_client.asynchronous.client import AsyncKernelClient
from jupyter_client.connect import write_connection_file

from host.base.errors import Unavailable
from host.knowledge.skills.kernel.output import KernelOutput
from host.replies import reply_from
from host.replies.skills import CallOutcome

SUPERVISOR = (sys.executable, "-P", "-m", "host.knowledge.skills.kernel.supervisor")
START_TIMEOUT_S = 60
INTERRUPT_GRACE_S = 5
STOP_TIMEOUT_S = 10

# In a kernel's own GATEWAY_HOME the owner's token is the agents' one, so `Client()` and the `gateway` command both
# reach the gateway with an agent's rights.
_HOME_LINKS = {
    "token": "agent-token",
    **{name: name for name in ("agent-token", "runtime.json", "gateway.toml", "commons", "skills")},
}
_BLANK = CallOutcome(state="done", value=None, error=None, output="", truncated=False, fresh=False)


class Kernel:
    def __init__(self, supervisor: asyncio.subprocess.Process, client: AsyncKernelClient, output: KernelOutput) -> None:
        self._supervisor, self._client, self._output = supervisor, client, output
        self._ended = asyncio.create_task(supervisor.wait())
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
            supervisor = await asyncio.create_subprocess_exec(
                *(*SUPERVISOR, connection_file, folder, sockets),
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
        kernel = cls(supervisor, client, KernelOutput(reading, max_output_bytes))
        await kernel._until_ready()
        connection_file.unlink(missing_ok=True)
        return kernel

    @property
    def pid(self) -> int:
        return self._supervisor.pid

    @property
    def is_alive(self) -> bool:
        return not (self._stopping or self._ended.done())

    async def call(self, order: Mapping[str, Any], timeout_s: float) -> CallOutcome:
        self._client.execute(json.dumps({**order, "timeout_s": timeout_s}), allow_stdin=False, stop_on_error=False)
        try:
            outcome = await self._outcome(timeout_s)
        except asyncio.CancelledError:
            self.request_stop()  # its reply would pass for the next call's
            raise
        output, is_cut = self._output.take()
        return outcome | {"output": output, "truncated": outcome["truncated"] or is_cut}

    def request_stop(self) -> None:
        """Have the supervisor end it, without waiting for that."""
        self._stopping = True
        assert self._supervisor.stdin
        self._supervisor.stdin.close()

    async def stop(self) -> None:
        self.request_stop()
        try:
            await asyncio.wait([self._ended], timeout=STOP_TIMEOUT_S)
        finally:
            self._close()

    def _close(self) -> None:
        """Left to the cycle collector, the context would wait for its sockets for good, and the event loop with it."""
        self._output.close()
        self._client.context.destroy(linger=0)

    async def _until_ready(self) -> None:
        self._client.kernel_info()
        try:
            ready = await self._reply(START_TIMEOUT_S)
        except asyncio.CancelledError:
            self.request_stop()
            self._close()
            raise
        last_words = self._output.take()[0].strip()[-500:]
        if not ready:
            await self.stop()
            raise Unavailable(f"the kernel did not start ({last_words or 'no answer'}); reinstall the extra `skills`")

    async def _outcome(self, timeout_s: float) -> CallOutcome:
        if reply := await self._reply(timeout_s + INTERRUPT_GRACE_S):
            return reply_from(CallOutcome, _BLANK | json.loads(reply["outcome"]))
        if not self.is_alive:
            cause = "was stopped" if self._stopping else f"ended with status {self._supervisor.returncode}"
            return _BLANK | {"state": "crashed", "error": f"the kernel {cause}, and its state is lost"}
        await self.stop()
        error = f"it ignored an interrupt after {timeout_s:g} s, so its kernel was ended"
        return _BLANK | {"state": "timeout", "error": error}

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
