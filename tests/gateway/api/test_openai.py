"""The real `openai` package against the API port."""

import signal
from concurrent.futures import ThreadPoolExecutor
from itertools import takewhile

import httpx
import openai
import pytest

from hil.bench.waiting import until

pytestmark = pytest.mark.slow

SHELL = '[agents.sh]\ndriver = "command"\ncommand = ["sh"]\n'
ECHO = '[agents.echo]\ndriver = "command"\ncommand = ["cat"]\n'


def client_of(gateway, **options):
    """With the package's default of two retries."""
    token, direct = (
        gateway.home.owner_token.read_text().strip(),
        openai.DefaultHttpxClient(trust_env=False, verify=False),
    )
    return openai.OpenAI(base_url=f"{gateway.client.url}/v1", http_client=direct, **{"api_key": token} | options)


def history(*texts):
    return [{"role": ("user", "assistant")[number % 2], "content": text} for number, text in enumerate(texts)]


def answer(client, model, messages, **options):
    return client.chat.completions.create(model=model, messages=messages, **options).choices[0].message.content


def jobs_of(gateway):
    return gateway.client.request("GET", "/v1/jobs")["items"]


def test_a_chat_streams_its_progress_then_its_answer_and_the_measured_usage(start_gateway, scripted, gate):
    agent = scripted("claude", {"sh": gate.hold, "say": "修好了 ✓\n\nAll 3 pass.", "tokens": 42})
    gateway = start_gateway(agent.config)
    with client_of(gateway) as client:
        assert [model.id for model in client.models.list()] == ["auto", "claude"]
        assert client.models.retrieve("claude").owned_by == "andon"
        with client.chat.completions.stream(
            model="auto", messages=history("fix it"), stream_options={"include_usage": True}, temperature=0.2
        ) as stream:
            deltas = (event.chunk.choices[0].delta for event in stream if event.type == "chunk")
            assert "Bash" in next(delta.reasoning_content for delta in deltas if hasattr(delta, "reasoning_content"))
            gate.open()
            done = stream.get_final_completion()
    (choice,), (job,) = done.choices, jobs_of(gateway)
    assert (done.model, choice.finish_reason, choice.message.content) == ("claude", "stop", "修好了 ✓\n\nAll 3 pass.")
    assert (done.usage.completion_tokens, done.usage.total_tokens) == (42, 42)
    assert (job["state"], job["door"], job["prompt"]) == ("done", "openai", "fix it")


def test_a_follow_up_resumes_the_session_only_if_it_holds_what_the_client_shows(start_gateway, scripted):
    agent = scripted("claude", *({"say": f"Answer {number}.\n", "tokens": number} for number in range(1, 6)))
    gateway = start_gateway(agent.config + "context = false")
    rules = [{"role": "system", "content": "Be brief."}]
    with client_of(gateway) as client:
        first = answer(client, "claude", rules + history("one"))
        answer(client, "claude", rules + history("one", "An edited answer.", "two"))
        follow_up = rules + history("one", first.strip(), [{"type": "text", "text": "two"}])
        resumed = client.chat.completions.create(model="claude", messages=follow_up)
        answer(client, "claude", follow_up)  # the client's "regenerate"
        answer(client, "claude", rules + history("one", first, "two", "Answer 3.", "three"))
    assert (resumed.choices[0].message.content, resumed.usage.completion_tokens) == ("Answer 3.\n", 3)
    assert [call["resumed"] for call in agent.calls] == [None, None, "session-1", None, "session-1"]
    opening, _, reply, regenerated, _ = (call["prompt"] for call in agent.calls)
    assert (opening.startswith("one\n"), "> Be brief." in opening, reply) == (True, True, "two")
    assert [line for line in regenerated.splitlines() if line[:1] == ">"] == ["> Be brief.", "> one", "> Answer 1."]


@pytest.mark.parametrize("setting", ["", "context = false"])
def test_an_agent_with_no_session_is_told_the_history_unless_it_executes_its_prompt(start_gateway, tmp_path, setting):
    gateway = start_gateway(ECHO + SHELL + setting)
    with client_of(gateway) as client:
        first = client.chat.completions.create(model="echo", messages=history("hello"))
        assert (first.choices[0].message.content, first.usage) == ("hello", None)
        assert answer(client, "echo", history("hello", "hello", "again")).count("> hello") == 2
        (folder := tmp_path / "folder").mkdir()
        earlier = history("touch one", "touch two", "pwd")
        assert answer(client, "sh", earlier, extra_body={"cwd": str(folder)}) == f"{folder}\n"
    assert [*folder.iterdir()] == []


def test_a_job_that_is_not_done_is_an_error_and_is_not_run_again(start_gateway, scripted):
    asking = scripted("asking", {"say": "Which file do you mean?"}, {"say": "Renamed."})
    spent = scripted("spent", {"quota": 4_000_000_000})
    gateway = start_gateway(SHELL + asking.config + spent.config)
    with client_of(gateway) as client:
        for model, prompt, code, words in [
            ("sh", "echo half; echo broken >&2; exit 3", "exit_code", "broken"),
            ("spent", "work", "quota", "limit"),
            ("asking", "rename it", "needs_input", "Which file do you mean?"),
        ]:
            with pytest.raises(openai.APIStatusError, match=words) as refused:
                answer(client, model, history(prompt))
            assert (refused.value.status_code, refused.value.code) == (424, code)
            assert refused.value.response.request.headers["x-stainless-retry-count"] == "0"
        assert answer(client, "asking", history("rename it", None, "a.py")) == "Renamed."
        assert (asking.calls[1]["prompt"], asking.calls[1]["resumed"]) == ("a.py", "session-1")

        choices = []
        with pytest.raises(openai.APIError, match="exited with code 4"):
            for chunk in client.chat.completions.create(model="sh", messages=history("echo half; exit 4"), stream=True):
                choices += chunk.choices
    assert {(choice.delta.content or "", choice.finish_reason) for choice in choices} == {("", None)}
    assert len(jobs_of(gateway)) == 4


def test_a_bad_request_is_refused_in_the_shape_of_openai_and_starts_no_job(start_gateway):
    gateway = start_gateway(ECHO)
    picture = {"type": "image_url", "image_url": {"url": "data:,"}}
    reader = gateway.client.request("POST", "/v1/tokens", {"name": "reader", "scope": "read"})["token"]
    for token, request, error, words in [
        (None, {"model": "gpt-4o"}, openai.NotFoundError, "name one of auto, echo"),
        (None, {"messages": history([{"type": "text", "text": "look"}, picture])}, openai.BadRequestError, "image_url"),
        (None, {"messages": history("hello", "hi")}, openai.BadRequestError, "must be the user's"),
        (None, {"messages": history("hello", None, " ")}, openai.BadRequestError, "not blank"),
        (None, {"messages": history("语" * 200_000, "语" * 200_000, "x")}, openai.BadRequestError, "1 MiB"),
        (None, {"n": 2}, openai.BadRequestError, "n: "),
        (None, {"tool_choice": "required"}, openai.BadRequestError, "tool_choice: "),
        (None, {"response_format": {"type": "json_object"}}, openai.BadRequestError, "response_format"),
        (None, {"extra_body": {"cwd": "/no/such/folder"}, "stream": True}, openai.BadRequestError, "no folder"),
        ("no-token-of-this-gateway", {}, openai.AuthenticationError, "Bearer"),
        (reader, {}, openai.PermissionDeniedError, "scope owner"),
    ]:
        with client_of(gateway, **{"api_key": token} if token else {}) as client, pytest.raises(error) as refused:
            client.chat.completions.create(**{"model": "echo", "messages": history("hello")} | request)
        problem = refused.value.response.json()
        assert words in refused.value.body["message"] == problem["detail"]
        assert problem["status"] == refused.value.status_code
    assert jobs_of(gateway) == []


@pytest.mark.gateway_process
def test_the_retries_of_a_client_run_the_work_once_across_timeouts_and_restarts(start_gateway, gate):
    gateway = start_gateway(SHELL)
    work = history(f"{gate.hold}; echo built")
    with client_of(gateway) as client, ThreadPoolExecutor() as pool:
        with pytest.raises(openai.APITimeoutError):
            answer(client.with_options(timeout=0.3), "sh", work)
        gate.reached()
        waiting = pool.submit(answer, client.with_options(max_retries=50), "sh", work)
        for how in (signal.SIGTERM, signal.SIGKILL):
            gateway.stop(how)
            gateway.start()
        gate.open()
        assert waiting.result() == "built\n"
        # As the package sends it when an answer was lost on its way.
        assert answer(client, "sh", work, extra_headers={"x-stainless-retry-count": "1"}) == "built\n"
        assert len(gate.pids()) == 1

        for key, runs in (("a", 2), ("a", 2), ("b", 3)):
            answer(client, "sh", work, extra_headers={"Idempotency-Key": key})
            assert len(gate.pids()) == runs
        with pytest.raises(openai.ConflictError, match="another conversation"):
            answer(client.with_options(max_retries=0), "sh", history("true"), extra_headers={"Idempotency-Key": "a"})


def test_a_quiet_stream_is_kept_alive_and_its_answer_waits_for_a_client_that_left(start_gateway, gate):
    gateway = start_gateway(SHELL)
    request = {"model": "sh", "messages": history(f"{gate.hold}; echo built")}
    with client_of(gateway) as client:
        url, headers = f"{client.base_url}chat/completions", {"Authorization": f"Bearer {client.api_key}"}
        options = {"json": request | {"stream": True}, "headers": headers, "trust_env": False, "timeout": 60}
        with httpx.stream("POST", url, **options) as stream:
            before = [*takewhile(lambda line: not line.startswith(":"), stream.iter_lines())]
            assert (len(before), stream.is_closed) == (2, False)
        with pytest.raises(openai.APITimeoutError):
            answer(client.with_options(timeout=0.3, max_retries=0), **request)
        gateway.client.get_job(stream.headers["Andon-Job"])  # a round trip, after which the gateway has seen both go
        gate.open()
        until(lambda: gateway.client.request("GET", "/v1/notifications")["items"], "the job's notification")
        assert (answer(client, **request), len(gate.pids())) == ("built\n", 1)
        assert (answer(client, **request), len(gate.pids())) == ("built\n", 2)
