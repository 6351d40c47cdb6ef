"""Runs a job's gates and looks for its expected files, so that done does not rest on the agent's word."""

import asyncio
import os
from dataclasses import replace
from pathlib import Path

from host.jobs.drivers import Verdict
from host.jobs.executor import Executor
from host.jobs.prompts import MAX_QUOTED_CHARS
from host.jobs.records import Job
from host.jobs.spool import SESSION_VARIABLE, Ending, Launch, Spool, tail
from host.jobs.states import JobState
from host.jobs.verdicts import overrule
from host.replies.jobs import Check


class Gates:
    def __init__(self, executor: Executor, timeout_s: float) -> None:
        self._executor, self._timeout_s = executor, timeout_s

    async def check(
        self, job: Job, cwd: str, spool: Spool, session: str, claim: Verdict
    ) -> tuple[Verdict, list[Check]]:
        """The files first, then the commands in order, up to the first that fails."""
        checks = [_exists(name, cwd) for name in job.expect]
        for number, command in enumerate(job.gates, 1):
            if not all(check["passed"] for check in checks):
                break
            ending = await self._run(command, cwd, spool, number, session)
            if ending.cause not in ("exit", "timeout"):
                return overrule(claim, ending), checks
            checks.append(await asyncio.to_thread(self._read, command, spool.gate(number), ending))
        if failures := [check["detail"] for check in checks if not check["passed"]]:
            return replace(claim, state=JobState.FAILED, reason="gate", detail="; ".join(failures)[:1000]), checks
        return claim, checks

    async def _run(self, command: str, cwd: str, spool: Spool, number: int, session: str) -> Ending:
        gate = spool.gate(number)
        self._executor.reserve(gate)
        if spool.is_cancelled():
            gate.cancel()
        env = {SESSION_VARIABLE: session, "PWD": cwd}
        launch = Launch(["/bin/sh", "-c", f"exec 2>&1\n{command}"], cwd, env, self._timeout_s)
        return await self._executor.run_to_end(gate, lambda: (launch, ""), session)

    def _read(self, command: str, gate: Spool, ending: Ending) -> Check:
        in_time = ending.cause == "exit"
        how = f"exited with code {ending.exit_code}" if in_time else f"ran for over {self._timeout_s:g} s"
        output = tail(gate.stdout, MAX_QUOTED_CHARS)[0]
        passed = in_time and ending.exit_code == 0
        return Check(kind="gate", subject=command, passed=passed, detail=f"`{command}` {how}", output=output)


def _exists(name: str, cwd: str) -> Check:
    passed = os.path.exists(Path(cwd, os.path.expanduser(name)))
    detail = f"{name} {'exists' if passed else 'does not exist'}"
    return Check(kind="expect", subject=name, passed=passed, detail=detail, output="")
