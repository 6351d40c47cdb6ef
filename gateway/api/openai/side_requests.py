"""What a chat client asks by itself beside a conversation, such as a title. No I/O.

Each quotes the user's instruction, which an agent would carry out again. So they are answered here, with no model.
A request is told by the frame that its client puts around the quotation, which a person does not type.
"""

import json
import re

MAX_TITLE_WORDS = 8
MAX_TITLE_CHARS = 50
MAX_QUERY_CHARS = 400
UNTITLED = "New chat"

# How the clients label the turns that they quote: `USER: `, `user: `, `AI: ` or `<user>`.
TURN = re.compile(r"^(?:(user|assistant|ai|system): |</?(user|assistant|system)>$)", re.IGNORECASE | re.MULTILINE)
# Open WebUI rewords its tasks from release to release, and its admins may too. The key that it parses stays.
JSON_KEY = re.compile(r'\{\s*"(title|tags|follow_ups|queries|prompt|text)"\s*:')
TASK_SUBJECT = re.compile(r"### Task:\s*(?:Generate|Create|Suggest|Analyze) .{0,80}?\b(title|tags|follow-up|queries)\b")
CHERRY_TURN = re.compile(r'\[\{"role":"\w+","mainText":(?=")')


def answer(system: str, text: str) -> str | None:
    """None if `text`, the only message after the system's, is a person's."""
    return next((said for client in CLIENTS if (said := client(system, text)) is not None), None)


def _open_webui(system: str, text: str) -> str | None:
    # A model's own system message comes in front of these.
    if "Open WebUI's private memory reviewer" in system:
        return _as_json(operations=[])
    if "Available Tools: " in system and '"tool_calls"' in system and text.startswith(("Query: ", "History:\n")):
        return _as_json(tool_calls=[])
    if text.startswith("Your task is to reflect the speaker's likely facial expression") and text.endswith("```"):
        return ""
    return _open_webui_task(text) if text.startswith("### Task:") else None


def _open_webui_task(text: str) -> str | None:
    task, _, history = text.partition("<chat_history>")
    if "<context>" in task:  # retrieved documents, and after them the user's own message
        return None
    if "\n### Messages Being Compacted:\n" in text and "\n### Recent Messages Kept In Context:" in text:
        return ""  # for which it makes a digest of its own
    named = JSON_KEY.search(task) or TASK_SUBJECT.match(task)
    if not named or not history.endswith("#### Output:" if named[1] == "text" else "</chat_history>"):
        return None
    said = _users_turns(history.removesuffix("</chat_history>"))
    match named[1]:
        case "title":
            return _as_json(title=_title(said[0]))
        case "queries":
            return _as_json(queries=[said[-1][:MAX_QUERY_CHARS]])
        case "prompt":
            return _as_json(prompt=said[-1])
        case "text":
            return _as_json(text="")
        case "tags":
            return _as_json(tags=[])
    return _as_json(follow_ups=[])


def _librechat(_: str, text: str) -> str | None:
    is_title = text.startswith("Provide a concise, 5-word-or-less title for the conversation")
    return _title(_users_turns(text)[0]) if is_title and TURN.search(text) else None


def _lobechat(system: str, text: str) -> str | None:
    openings = ("You are a professional conversation summarizer. Generate a concise title", "你是一名擅长会话的助理")
    return _title(_users_turns(text)[0]) if system.startswith(openings) and TURN.search(text) else None


def _chatbox(_: str, text: str) -> str | None:
    if text.startswith("Based on the chat history, give this conversation a name.") and text.endswith("The name is:"):
        return _title(text.partition("```")[2])
    return None


def _cherry_studio(system: str, text: str) -> str | None:
    if (system, text) == ("test", "hi"):
        return "Andon is connected."
    # Its instruction is in the user's language, so only the form of the quotation tells it.
    if not (system and (first := CHERRY_TURN.match(text))):
        return None
    try:
        return _title(json.JSONDecoder().raw_decode(text, first.end())[0])
    except ValueError:
        return None


def _continue(_: str, text: str) -> str | None:
    is_title = text.startswith("Given the following... please reply with a title for the chat")
    return _title(text.partition("\n\n")[2]) if is_title else None


CLIENTS = (_open_webui, _librechat, _lobechat, _chatbox, _cherry_studio, _continue)


def _users_turns(history: str) -> list[str]:
    parts = TURN.split(history)[1:]
    turns = zip(parts[::3], parts[1::3], parts[2::3], strict=True)
    return [said.strip() for label, tag, said in turns if (label or tag).lower() == "user" and said.strip()] or [""]


def _title(said: str) -> str:
    words = said.strip().partition("\n")[0].split()[:MAX_TITLE_WORDS]
    while len(words) > 1 and len(" ".join(words)) > MAX_TITLE_CHARS:
        words.pop()
    # An escape in quoted JSON can give half a surrogate pair.
    return " ".join(words)[:MAX_TITLE_CHARS].encode(errors="replace").decode() or UNTITLED


def _as_json(**members: object) -> str:
    """Open WebUI reads from the last opening brace, so there must be none in the text."""
    return "{" + json.dumps(members, ensure_ascii=False)[1:].replace("{", "\\u007b")
