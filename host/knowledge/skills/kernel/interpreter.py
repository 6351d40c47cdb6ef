"""The IPython kernel itself. The code of each request is a JSON order, so an argument never becomes source text.

What it prints stays on its own standard output, which keeps that in order with the output of its child processes and
leaves it readable after a crash. The result travels in the reply, already cut to size.
"""

import asyncio
import inspect
import json
import os
import signal
import sys
import threading
import traceback
from pathlib import Path
from typing import Any

import IPython
from ipykernel.ipkernel import IPythonKernel
from ipykernel.kernelapp import IPKernelApp
from traitlets.config import Config

from host.knowledge.skills.kernel.importing import SkillFinder

MAX_ERROR_CHARS = 8000
WAKE_EVERY_S = 0.05
_PLUMBING = (str(Path(__file__).parent), str(Path(IPython.__file__).parent), "<frozen importlib")


class SkillKernel(IPythonKernel):
    _interruptible: asyncio.Task[Any] | None = None
    _timed_out = False

    def prepare(self) -> None:
        self._skills = SkillFinder()
        sys.meta_path.append(self._skills)
        sys.unraisablehook = self._on_unraisable
        sys.dont_write_bytecode = True  # a skill's folder stays as it was installed
        for stream in (sys.__stdout__, sys.__stderr__):
            assert stream
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", line_buffering=True)
        shell: Any = self.shell
        shell.display_formatter.active_types = ["text/plain"]
        shell.display_pub.publish = lambda data, **_: print(data.get("text/plain", ""))
        shell.showtraceback = shell.showsyntaxerror = lambda *_, **__: None  # slow, and shown to nobody

    def pre_handler_hook(self) -> None:
        """ipykernel's own handling cannot wake a call that awaits, and can lose a reply."""
        self.saved_sigint_handler = signal.signal(signal.SIGINT, self._interrupt)

    async def do_execute(self, code: str, *_: Any, **__: Any) -> dict[str, Any]:
        outcome = await asyncio.create_task(self._carry_out(json.loads(code)))
        for stream in (sys.__stdout__, sys.__stderr__):
            if stream and not stream.closed:
                stream.flush()
        return {"status": "ok", "outcome": json.dumps(outcome)}

    async def _carry_out(self, order: dict[str, Any]) -> dict[str, Any]:
        # Timed here, so that an interrupt can come neither before its call has begun nor during the next one.
        ended = threading.Event()
        timer = threading.Thread(target=self._time_out, args=(order["timeout_s"], ended, threading.get_ident()))
        try:
            try:
                self._interruptible, self._timed_out = asyncio.current_task(), False
                timer.start()
                outcome = _success(await self._evaluate(order), order["max_bytes"])
            finally:
                self._interruptible = None
        except BaseException as error:  # noqa: BLE001 - even sys.exit() ends only the call
            outcome = {"state": "failed", "error": _describe(error)}
        ended.set()
        if timer.is_alive():
            timer.join()
        if self._timed_out:
            error_text = f"it was interrupted after {order['timeout_s']:g} s; the kernel keeps its state"
            return {"state": "timeout", "error": error_text}
        return outcome

    def _time_out(self, timeout_s: float, ended: threading.Event, calling_thread: int) -> None:
        """Like Ctrl-C, this also reaches the child process that the call may be waiting for."""
        if ended.wait(timeout_s):
            return
        self._timed_out = True
        os.killpg(0, signal.SIGINT)
        # A signal that lands just before a blocking system call does not wake it, and its handler stays unrun.
        while not ended.wait(WAKE_EVERY_S):
            if self._interruptible:
                signal.pthread_kill(calling_thread, signal.SIGINT)

    def _interrupt(self, *_: object) -> None:
        task, self._interruptible = self._interruptible, None
        if not task:
            return
        if task is asyncio.current_task(task.get_loop()):
            raise KeyboardInterrupt
        task.get_loop().call_soon_threadsafe(task.cancel)

    def _on_unraisable(self, unraisable: "sys.UnraisableHookArgs") -> None:
        """Python discards what is raised in a finalizer, so an interrupt that lands there must come again."""
        if self._timed_out and unraisable.exc_type is KeyboardInterrupt:
            self._interruptible = asyncio.current_task()
        else:
            sys.__unraisablehook__(unraisable)

    async def _evaluate(self, order: dict[str, Any]) -> Any:
        self._skills.offer(order["packages"])
        if order["cwd"]:
            os.chdir(order["cwd"])
        if "module" in order:
            result = self._skills.start(order["module"], order["arguments"])
            return await result if inspect.isawaitable(result) else result
        shell: Any = self.shell
        ran = await shell.run_cell_async(order["code"], transformed_cell=shell.transform_cell(order["code"]))
        ran.raise_error()
        return ran.result


def _describe(error: BaseException) -> str:
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [frame for frame in report.stack if not frame.filename.startswith(_PLUMBING)]
    text, half = "".join(report.format()).strip(), MAX_ERROR_CHARS // 2
    text = text if len(text) <= MAX_ERROR_CHARS else f"{text[:half]} [...] {text[-half:]}"
    return text.encode(errors="replace").decode()


def _success(value: Any, max_bytes: int) -> dict[str, Any]:
    try:
        text = json.dumps(value, ensure_ascii=False, allow_nan=False, default=repr)
    except (TypeError, ValueError, RecursionError):  # NaN, a cycle, or a key that JSON does not have
        text = json.dumps(repr(value), ensure_ascii=False)
    data = text.encode(errors="replace")
    if len(data) <= max_bytes:
        return {"state": "done", "value": json.loads(data)}
    start = value.encode(errors="replace") if isinstance(value, str) else data
    return {"state": "done", "value": start[:max_bytes].decode(errors="ignore"), "truncated": True}


def main(connection_file: str) -> None:
    config = Config()
    config.IPKernelApp.connection_file = connection_file
    config.IPKernelApp.transport = "ipc"
    config.IPKernelApp.kernel_class = SkillKernel
    config.IPKernelApp.outstream_class = None
    config.IPKernelApp.ignore_cwd = True  # or whoever can write to a call's folder could plant a module there
    config.HistoryManager.enabled = False
    config.InteractiveShell.cache_size = 0
    app: Any = IPKernelApp.instance(config=config)
    app.initialize([])
    app.kernel.prepare()
    app.start()


if __name__ == "__main__":
    main(sys.argv[1])
