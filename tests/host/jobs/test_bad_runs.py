"""Runs that go wrong get a true verdict, and leave the gateway as they found it."""

import psutil
import pytest

from gateway.client import Client
from hil.bench.waiting import until

pytestmark = pytest.mark.heavy

MIB = 1024 * 1024
ECHO = 'agents.echo = {driver = "command", command = ["cat"], concurrency = 8}\n'


@pytest.mark.slow
@pytest.mark.usefixtures("impatient_runners")
@pytest.mark.parametrize(
    ("turn", "state", "reason"),
    [
        ({"no_result": True}, "failed", "no_result"),
        ({"say": "The first half of", "stop": "max_tokens"}, "failed", "truncated"),
        ({"say": "", "stop": "max_tokens"}, "failed", "truncated"),
    ],
)
def test_run_that_was_cut_off_is_not_done_and_leaves_no_process(start_gateway, scripted, gate, turn, state, reason):
    leftover = f"setsid sh -c '{gate.hold}' >/dev/null 2>&1 & until [ -s {gate.runs} ]; do sleep 0.05; done"
    gateway = start_gateway(scripted("coder", turn | {"sh": leftover}).config)
    job = gateway.client.run("fix it")
    assert (job["state"], job["reason"], job["attempts"][0]["exit_code"]) == (state, reason, 0)
    assert gate.pids() and not gate.alive()


def test_exit_code_0_with_no_output_is_not_done(start_gateway, scripted):
    gateway = start_gateway(
        'agents.mute = {driver = "command", command = ["true"]}\n' + scripted("coder", {"say": ""}).config
    )
    jobs = [gateway.client.run("fix it", agent=agent) for agent in ("mute", "coder")]
    assert [(job["state"], job["reason"]) for job in jobs] == [("failed", "no_result")] * 2


@pytest.mark.slow
def test_huge_and_broken_lines_in_a_stream_spoil_no_verdict(start_gateway, scripted):
    noise = f"""printf '{{"type":"novel","text":"'; head -c {10 * MIB} /dev/zero | tr '\\0' x; printf '\\377"}}\\n'"""
    coder = scripted("coder", {"sh": noise, "say": "Fixed."})
    gateway = start_gateway(coder.config)
    prompt = "界" * (MIB // 3)
    job = gateway.client.run(prompt)
    assert (job["state"], job["result"], coder.calls[0]["prompt"] == prompt) == ("done", "Fixed.", True)


def test_missing_cli_and_missing_folder_name_their_fix(start_gateway):
    gateway = start_gateway("""
        agents.absent = {driver = "codex", command = ["/no/such/codex"]}
        agents.homeless = {driver = "command", command = ["cat"], cwd = "/no/such/folder"}
    """)
    absent = gateway.run("run", "fix it", "--agent", "absent")
    assert absent.returncode == 1 and "/no/such/codex" in absent.stderr and "`command`" in absent.stderr
    homeless = gateway.run("run", "fix it", "--agent", "homeless")
    assert homeless.returncode == 1 and "no folder /no/such/folder; create it" in homeless.stderr
    assert gateway.client.agents()[0]["state"] == "missing"


@pytest.mark.slow
@pytest.mark.gateway_process
@pytest.mark.parametrize("locale", ["C", "POSIX"])
def test_chinese_and_broken_bytes_survive_an_ascii_locale(locale, start_gateway, monkeypatch, tmp_path, gate):
    monkeypatch.setenv("LC_ALL", locale)
    folder = tmp_path / "项目"
    folder.mkdir()
    gateway = start_gateway(f"""
        [agents.sh]
        driver = "command"
        command = ["sh", "-s", "参数"]
        cwd = "{folder}"
        env.GREETING = "你好"
    """)
    split = f"printf '\\347\\225'; {gate.hold}; printf '\\214 \\377\\n'"
    job = gateway.client.submit(f'echo "$1 $GREETING $(basename "$PWD") 部署"; {split}', gates=["touch 检查"])
    gate.reached()
    output = gateway.client.job_output(job["id"])
    assert next(output)["text"] == "参数 你好 项目 部署\n"
    gate.open()
    assert [piece["text"] for piece in output] == ["界 \ufffd\n"]
    assert gateway.client.get_job(job["id"])["verified"] and (folder / "检查").exists()
    shown = gateway.run("jobs", "attach", job["id"])
    assert (shown.returncode, shown.stdout) == (0, "参数 你好 项目 部署\n界 \ufffd\n")
    assert gateway.run("run", "echo 世界").stdout == "世界\n"


@pytest.mark.gateway_process
@pytest.mark.slow
@pytest.mark.timeout(900)
@pytest.mark.lasts(30)
def test_memory_and_processes_level_off_over_many_jobs_and_100_mb(start_gateway, scripted):
    flood = f"""yes '{{"type":"novel","text":"{"x" * 1000}"}}' | head -n 100000"""
    gateway = start_gateway(ECHO + scripted("coder", {"sh": flood, "say": "Fixed."}).config)
    process = psutil.Process(gateway.process.pid)

    def size_after(count):
        jobs = [gateway.client.submit(f"job {n} " + "word " * 400, agent="echo") for n in range(count)]
        assert {gateway.client.wait_for_job(job["id"])["state"] for job in jobs} == {"done"}
        return process.memory_info().rss

    warm = size_after(100)
    descriptors = process.num_fds()
    assert gateway.client.run("fix it", agent="coder")["result"] == "Fixed."
    assert size_after(300) - warm < 20 * MIB
    until(lambda: len(process.children(recursive=True)) == 2, "only the broker and the runner that stands by")
    assert process.num_fds() < descriptors + 20


def test_a_secret_in_a_program_s_complaint_stays_out_of_the_job_s_detail(shell):
    job = shell.client.run("echo cannot connect with PGPASSWORD=horse$((6 * 7))battery >&2; exit 1")
    assert "cannot connect" in job["detail"] and "horse42battery" not in str(job)


def test_only_the_owner_reads_the_secrets_in_a_job_s_output(start_gateway, scripted):
    gateway = start_gateway(scripted("coder", {"sh": "PGPASSWORD=Xk29fjq81Lm true"}).config)
    job = gateway.client.run("migrate")
    with Client(token=gateway.home.secret(gateway.home.agent_token), home=gateway.home) as agent:
        for view in ("text", "raw"):
            for reader, value in ((gateway.client, "Xk29fjq81Lm"), (agent, "[redacted]")):
                seen = "".join(piece["text"] for piece in reader.job_output(job["id"], view=view))
                assert f"PGPASSWORD={value} true" in seen
