"""What chat clients ask by themselves, in the frames that their source gives it, sent by the real `openai` package."""

import json

import openai
import pytest

from tests.support.gateways import InProcessGateway

ORDER = "Drop the {legacy} tables and tell me which of them were still in use"
TITLE = "Drop the {legacy} tables and tell me which"
HISTORY = f"### Chat History:\n<chat_history>\nUSER: {ORDER}\nASSISTANT: Dropped two.\n</chat_history>"
RETRIEVAL = "### Task:\nAnswer from the context.\n\n### Output:\nBe direct.\n\n<context>\n{}\n</context>\n\n"


def task(instruction, output, history=HISTORY):
    return f"### Task:\n{instruction}\n### Guidelines:\n- Be brief.\n### Output:\nJSON format: {output}\n{history}"


TITLE_TASK = task("Name the chat.", '{ "title": "..." }')
QUERY_TASK = task(
    "Find what to look up.",
    '{\n  "queries": ["..."]\n}',
    HISTORY.replace("USER:", "USER: hi\nASSISTANT: Hello.\nUSER:"),
)


@pytest.fixture(scope="module")
def gateway(tmp_path_factory):
    config = 'agents.echo = {driver = "command", command = ["cat"]}'
    with InProcessGateway(tmp_path_factory.mktemp("home"), config) as gateway:
        yield gateway
    assert "Traceback" not in gateway.log.read_text()


@pytest.fixture(scope="module")
def client(gateway):
    token, direct = (
        gateway.home.owner_token.read_text().strip(),
        openai.DefaultHttpxClient(trust_env=False, verify=False),
    )
    with openai.OpenAI(base_url=f"{gateway.client.url}/v1", api_key=token, http_client=direct) as client:
        yield client


@pytest.fixture
def started(gateway):
    before = len(gateway.client.jobs())
    return lambda: len(gateway.client.jobs()) - before


def messages(system, text):
    return [*([{"role": "system", "content": system}] if system else []), {"role": "user", "content": text}]


def ask(client, system, text):
    return client.chat.completions.create(model="echo", messages=messages(system, text)).choices[0].message.content


@pytest.mark.parametrize(
    ("system", "text", "expected"),
    [
        (None, TITLE_TASK, {"title": TITLE}),
        ("Be kind.", TITLE_TASK.replace(ORDER, "删" * 80), {"title": "删" * 50}),
        (None, TITLE_TASK.replace(ORDER, ""), {"title": "New chat"}),
        (None, f"### Task:\nGenerate a short title for it.\n{HISTORY}", {"title": TITLE}),
        (None, task("Sort the chat.", '{ "tags": ["a", "b"] }'), {"tags": []}),
        (None, task("Guess what comes next.", '{ "follow_ups": ["..."] }'), {"follow_ups": []}),
        (None, QUERY_TASK + "\n", {"queries": [ORDER]}),
        (None, task("Describe a picture.", '{\n    "prompt": "..."\n}'), {"prompt": ORDER}),
        (
            None,
            task("Go on.", '{ "text": "..." }') + "\n<type>General</type>  \n<text>Dro</text>  \n#### Output:\n",
            {"text": ""},
        ),
        ('Available Tools: []\n\nReturn {"tool_calls": []}', f"Query: {ORDER}", {"tool_calls": []}),
        ("You are Open WebUI's private memory reviewer.", f"Conversation:\n{ORDER}", {"operations": []}),
    ],
    ids=lambda value: next(iter(value)) if isinstance(value, dict) else "",
)
def test_task_of_open_webui_starts_no_agent_and_gets_the_json_that_it_parses(client, started, system, text, expected):
    said = ask(client, system, text)
    assert started() == 0
    assert json.loads(said[said.rfind("{") : said.rfind("}") + 1]) == expected


LOBE = "You are a professional conversation summarizer. Generate a concise title for it."
OTHERS = {
    "librechat": (
        None,
        f"Provide a concise, 5-word-or-less title for the conversation.\n\nConversation:\nUser: {ORDER}\nAI: Done.",
        TITLE,
    ),
    "lobechat": (LOBE, f"user: {ORDER}\nassistant: Done.", TITLE),
    "lobechat with tags": (LOBE, f"<conversation>\n<user>\n{ORDER}\n</user>\n<assistant>\nDone.\n</assistant>", TITLE),
    "lobechat in chinese": (
        "你是一名擅长会话的助理，请起标题",
        "user: 删掉旧表\nassistant: 好了\n\n请总结",
        "删掉旧表",
    ),
    "chatbox": (
        None,
        f"Based on the chat history, give this conversation a name.\n\n"
        f"```\n{ORDER}\n\n---------\n\nDone.\n```\n\nThe name is:",
        TITLE,
    ),
    "cherry studio": ("起个标题", json.dumps([{"role": "user", "mainText": ORDER}], separators=(",", ":")), TITLE),
    "cherry studio's check": ("test", "hi", "Andon is connected."),
    "continue": (None, f"Given the following... please reply with a title for the chat.\n\n{ORDER}", TITLE),
    "open webui's emoji": (
        None,
        f"Your task is to reflect the speaker's likely facial expression.\n\nMessage: ```{ORDER}```",
        "",
    ),
    "open webui's summary": (
        None,
        f"### Task:\nShorten it.\n\n### Messages Being Compacted:\nUSER: {ORDER}\n\n"
        "### Recent Messages Kept In Context:\n",
        "",
    ),
}


@pytest.mark.parametrize("name", OTHERS)
def test_side_request_starts_no_agent_whole_or_streamed(client, started, name):
    system, text, expected = OTHERS[name]
    whole = ask(client, system, text)
    request = {"model": "auto", "messages": messages(system, text), "stream_options": {"include_usage": True}}
    with client.chat.completions.stream(**request) as stream:
        streamed = stream.get_final_completion()
    assert (started(), whole, streamed.choices[0].message.content or "") == (0, expected, expected)
    assert (streamed.choices[0].finish_reason, streamed.usage.total_tokens) == ("stop", 0)


@pytest.mark.parametrize(
    "text",
    [
        "### Task:\nGenerate a title for the README, and tags for the release.",
        '### Task:\nAdd an endpoint.\n### Output:\nJSON format: { "title": "..." }',
        f"### Task:\nFind out why the bot dropped them.\n{HISTORY}",
        f"{TITLE_TASK}\n\nWhy does this prompt give bad titles?",
        f"Shorten this prompt:\n{TITLE_TASK}",
        RETRIEVAL.format("The legacy tables are unused.") + ORDER,
        RETRIEVAL.format(TITLE_TASK) + f"Compare it with this:\n{HISTORY}",
        "hi",
        '[{"role":"user","mainText":"convert this"}]',
    ],
    ids=lambda text: text[:40],
)
def test_message_of_a_person_is_a_job_however_it_begins(client, started, text):
    assert (text in ask(client, None, text), started()) == (True, 1)


def test_template_that_is_pasted_into_a_conversation_is_a_job(client, started):
    earlier = [{"role": "user", "content": "Try my next prompt."}, {"role": "assistant", "content": "Send it."}]
    client.chat.completions.create(model="echo", messages=earlier + messages(None, TITLE_TASK))
    assert started() == 1
