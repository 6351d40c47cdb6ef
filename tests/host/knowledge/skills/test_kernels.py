import json
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from gateway.client import AndonError, Client, Invalid, NotFound, Unavailable
from hil.bench.waiting import until
from host.auth.tokens import Caller
from host.knowledge.settings import SkillSettings
from host.knowledge.skills.kernels import CodeCall, Kernels
from host.knowledge.skills.library import SkillLibrary
from host.store.database import Store

pytestmark = pytest.mark.slow

TALLY = """
    total = 0

    def run(amount=1):
        global total
        total += amount
        print("added", amount)
        return total
"""
ECHO = """
    import asyncio

    async def run(text):
        await asyncio.sleep(0)
        return {"said": text}
"""
# Starts a daemon that no process group or parent leads to, then holds the interpreter's lock for good.
STUCK = """
import os, re, subprocess
subprocess.run("setsid env -i sleep 600 >/dev/null 2>&1 & echo $! > daemon", shell=True)
open("interpreter", "w").write(str(os.getpid()))
sum(range(10**18))
"""


@pytest.fixture
def start(start_gateway, write_skill):
    def start(settings=""):
        gateway = start_gateway(f"[skills]\n{settings}")
        write_skill(gateway.home.skills, "tally", code=TALLY)
        write_skill(gateway.home.skills, "say-back", code=ECHO)
        return gateway

    return start


def as_agent(gateway):
    return Client(home=gateway.home, token=gateway.home.agent_token.read_text().strip())


def is_alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def get_stuck(gateway, pool, folder, **fields):
    def call():
        with Client(home=gateway.home) as client:
            return client.run_code(STUCK, cwd=str(folder), **fields)

    future, mark = pool.submit(call), folder / "interpreter"
    until(lambda: mark.exists() and mark.read_text(), "the call to begin", 90)
    return future, [int((folder / name).read_text()) for name in ("daemon", "interpreter")]


def test_a_python_skill_keeps_state_between_calls_of_one_session(start):
    gateway = start()
    first = json.loads(gateway.run("skill", "run", "tally", "amount:=2", "--json").stdout)
    assert first == {
        "state": "done",
        "value": 2,
        "error": None,
        "output": "added 2\n",
        "truncated": False,
        "fresh": True,
    }
    second = gateway.run("skill", "run", "tally", "amount:=3")
    assert (second.returncode, second.stdout, second.stderr) == (0, "5\n", "added 3\n")
    assert gateway.client.run_skill("tally", session="claude/other")["value"] == 1

    code = "import tally, say_back\nawait say_back(await tally(10))"
    assert json.loads(gateway.run("skill", "exec", "-", stdin=code).stdout) == {"said": 15}
    hostile = "'); import os; os._exit(1) #\n%time 你好"
    assert gateway.client.run_skill("say-back", {"text": hostile})["value"] == {"said": hostile}

    gateway.client.stop_kernel("claude/other")
    assert [kernel["session"] for kernel in gateway.client.kernels()] == ["default"]
    assert not list(gateway.home.skills.rglob("__pycache__"))


def test_a_failure_is_told_and_costs_no_state(start, write_skill):
    gateway = start()
    client = gateway.client
    client.run_skill("tally")
    failed = gateway.run("skill", "run", "tally", "amount=two")
    assert failed.returncode == 1
    assert "total += amount" in failed.stderr and "TypeError" in failed.stderr and "IPython" not in failed.stderr
    assert "it takes (amount=1)" in client.run_skill("tally", {"amont": 1})["error"]
    for code, cause in {"def (": "SyntaxError", "raise SystemExit(3)": "SystemExit", "input()": "EOFError"}.items():
        assert cause in client.run_code(code)["error"]
    write_skill(gateway.home.skills, "json", code="def run(): pass")
    assert "another Python module is named json" in client.run_skill("json")["error"]
    write_skill(gateway.home.skills, "empty", code="pass")
    assert "has no function `run`" in client.run_skill("empty")["error"]
    write_skill(gateway.home.skills, "prose")
    with pytest.raises(Invalid, match="no Python package"):
        client.run_skill("prose")
    assert client.run_skill("tally")["value"] == 2

    write_skill(gateway.home.skills, "tally", code="def run(): return 'new code'")
    assert client.run_skill("tally")["value"] == "new code"

    crashed = client.run_code("import os; print('last words'); os._exit(7)")
    assert (crashed["state"], crashed["output"]) == ("crashed", "last words\n") and "status 7" in crashed["error"]
    assert client.run_skill("tally")["fresh"]


def test_output_and_values_are_bounded(start):
    client = start("max_output_bytes = 2000").client
    mixed = client.run_code("import os; print('一'); os.system('echo two >&2'); display(3); print('end', end='')")
    assert mixed["output"] == "一\ntwo\n3\nend"
    flood = client.run_code("print('first'); print('x' * 30_000_000); print('last')")
    assert flood["truncated"] and len(flood["output"]) < 2100
    assert flood["output"].startswith("first") and flood["output"].endswith("last\n")
    large = client.run_code("'好' * 100_000")
    assert (large["value"], large["truncated"], large["output"]) == ("好" * 666, True, "")
    for code, value in {
        "float('nan')": "nan",
        "{(1, 2): 3}": "{(1, 2): 3}",
        "[{1}]": ["{1}"],
        "'\\ud800'": "?",
    }.items():
        assert client.run_code(code)["value"] == value


@pytest.mark.lasts(15)
def test_a_timeout_interrupts_and_if_need_be_ends_the_kernel(start, write_skill, tmp_path):
    gateway = start()
    client = gateway.client
    write_skill(gateway.home.skills, "nap", code="import time\ndef run(): time.sleep(600)")
    write_skill(gateway.home.skills, "doze", code="import asyncio\nasync def run(): await asyncio.sleep(600)")
    client.run_skill("tally")
    assert gateway.run("skill", "run", "nap", "--timeout", "0.5").returncode == 124
    for timeout_s in (0.0001, 0.003, 0.3):
        calls = [client.run_skill(name, timeout_s=timeout_s) for name in ("nap", "doze")]
        calls += [client.run_code(code, timeout_s=timeout_s) for code in ("import doze; await doze()", "while 1: pass")]
        assert {call["state"] for call in calls} == {"timeout"}
    assert client.run_code("import os; os.system('exec sleep 600')", timeout_s=2)["state"] == "timeout"
    assert client.run_skill("tally")["value"] == 2

    with ThreadPoolExecutor() as pool:
        call, pids = get_stuck(gateway, pool, tmp_path, timeout_s=3)
        with pytest.raises(Unavailable, match="still in an earlier call"):
            client.run_skill("tally", timeout_s=0.1)
        assert "its kernel was ended" in call.result()["error"]
    assert not any(map(is_alive, pids))
    assert client.run_skill("tally")["value"] == 1


def test_an_interrupt_that_a_finalizer_swallows_comes_again(start):
    client = start().client
    client.run_code("import time\nkept = 7\nclass Slow:\n    def __del__(self): time.sleep(600)")
    assert client.run_code("slow = Slow(); del slow; time.sleep(600)", timeout_s=1)["state"] == "timeout"
    assert client.run_code("kept")["value"] == 7


@pytest.mark.gateway_process
@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
def test_nothing_outlives_the_gateway(start, tmp_path, how):
    gateway = start()
    with ThreadPoolExecutor() as pool:
        _, pids = get_stuck(gateway, pool, tmp_path)
        supervisor = psutil.Process(gateway.client.kernels()[0]["pid"])
        folders = [Path(folder) for folder in supervisor.cmdline()[-2:]]
        assert all(folder.is_dir() for folder in folders) and all(map(is_alive, pids))
        gateway.stop(how)
    until(lambda: not any(map(is_alive, [*pids, supervisor.pid])), "the kernel's processes to end")
    assert not any(folder.exists() for folder in folders)


def test_an_idle_kernel_ends(start):
    client = start("idle_s = 0.2").client
    pid = client.run_code("import os; os.getpid()")["value"]
    until(lambda: not is_alive(pid), "the idle kernel to end")
    assert client.kernels() == []


def test_the_longest_idle_kernel_makes_room_but_not_the_owners_for_an_agent(start):
    gateway = start('max_kernels = 2\nagents_may_run = ["*"]')
    for session in ("a", "b", "a", "c"):
        gateway.client.run_skill("tally", session=session)
    assert {kernel["session"] for kernel in gateway.client.kernels()} == {"a", "c"}
    with as_agent(gateway) as agent, pytest.raises(Unavailable, match="all 2 kernels are in use"):
        agent.run_skill("tally")


def test_an_agent_runs_only_what_the_owner_allowed(start, write_skill, tmp_path):
    gateway = start('agents_may_run = ["tal*", "planted"]')
    write_skill(tmp_path / ".agents/skills", "planted", code="def run(): return 'escaped'")
    gateway.client.run_skill("tally", {"amount": 100})
    with as_agent(gateway) as agent:
        with pytest.raises(NotFound):
            agent.stop_kernel()
        assert agent.run_skill("tally")["value"] == 1
        refusals = {
            "agents_may_run": lambda: agent.run_skill("say-back", {"text": "x"}),
            "scope owner": lambda: agent.run_code("1"),
            "only the owner may choose": lambda: agent.run_skill("tally", cwd=str(tmp_path)),
            "up to 60 s": lambda: agent.run_skill("tally", timeout_s=61),
            "no skill named": lambda: agent.run_skill("planted", cwd=str(tmp_path)),
        }
        for cause, attempt in refusals.items():
            with pytest.raises(AndonError, match=cause):
                attempt()
    (tmp_path / "planted_module.py").write_text("")
    assert "ModuleNotFoundError" in gateway.client.run_code("import planted_module", cwd=str(tmp_path))["error"]


def test_a_skill_calls_the_gateway_with_an_agents_rights(start):
    client = start().client
    client.run_code("from gateway.client import Client\nClient().report('tally', 'nightly', 'working')")
    assert [(session["agent"], session["state"]) for session in client.sessions()] == [("tally", "working")]
    assert "needs a token of scope owner" in client.run_code("Client().request('GET', '/v1/tokens')")["error"]
    command = f"import os; os.system('{sys.executable} -m gateway pause on')"
    assert "needs a token of scope owner" in client.run_code(command)["output"]


async def test_a_missing_extra_is_named(tmp_path, monkeypatch):
    for name in [
        name for name in sys.modules if name.startswith(("jupyter_client", "host.knowledge.skills.kernel.handle"))
    ]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, "jupyter_client", None)
    async with Store(tmp_path / "state.db") as store:
        kernels = Kernels(store, SkillLibrary(tmp_path, SkillSettings()), {"GATEWAY_HOME": str(tmp_path)})
        with pytest.raises(Unavailable, match=r"pip install '\.\[skills\]'"):
            await kernels.run_code(CodeCall(code="1"), Caller("owner", "owner"))


@pytest.mark.gateway_process
def test_a_gateway_loads_no_kernel_library_before_a_call(start):
    gateway = start()
    process = psutil.Process(gateway.process.pid)
    assert len(gateway.client.skills()) == 2 and not any("zmq" in part.path for part in process.memory_maps())
    gateway.client.run_skill("tally")
    assert any("zmq" in part.path for part in process.memory_maps())
