"""Asks as they read in a chat. What stands under an ask has no blank line, which is how an edit finds it."""

from collections.abc import Sequence

from host.base.escaping import BAR, TAB_WIDTH, brief, spelt, visible
from host.desk.asks import display, questions
from host.desk.asks.answers import LASTING
from host.desk.asks.records import Ask, AskState
from host.replies.desk import Question

ALLOW_AT_THE_DESK = (
    "a masked secret could change what this does, so read and allow it on the dashboard or with `gateway asks`"
)
DETAIL_NAMES = {"diff": "The changes", "content": "The whole text", "markdown": "The plan", "note": "In its own words"}
RULE_HEADINGS = {"session": "If allowed for the session, it keeps:", "always": "If allowed always, it keeps:"}
MAX_ANSWER_CHARS = 120


def asker(ask: Ask) -> str:
    return ", ".join(filter(None, (visible(ask.agent), display.where(ask.public()))))


def gist(ask: Ask, question: int | None = None) -> str:
    if ask.questions:
        return brief(ask.text if question is None else ask.questions[question]["question"])
    return brief(visible(f"{'Plan' if ask.kind == 'plan' else ask.tool}: {ask.text[:200]}"))


def named_again(ask: Ask) -> str:
    return f"{gist(ask)}\n{asker(ask)}"


def in_full(ask: Ask, question: int, *, with_detail: bool, title: str = "") -> str:
    """Nothing in what is being decided is left unseen. Of several questions, one is shown at a time."""
    who = f"{ask.agent} in {ask.project}" if ask.project else ask.agent
    lines = [visible(f"{who} {_what(ask, question)}:"), display.where(ask.public()), title]
    if ask.questions:
        lines += _question_lines(ask, question)
    elif not (ask.kind == "plan" and with_detail and ask.text in ask.detail):
        lines += _exact(ask.text)
    if with_detail and ask.detail and not question:
        lines += _detail_lines(ask)
    for scope, rule in ask.rules.items():
        lines += [RULE_HEADINGS[scope], *_exact(rule)]
    return "\n".join(filter(None, lines))


def _what(ask: Ask, question: int) -> str:
    if ask.kind == "permission":
        return f"asks to use {ask.tool} ({ask.risk}, {ask.risk_reason})"
    if ask.kind == "plan":
        return "has a plan"
    return f"asks question {question + 1} of {len(ask.asked)}" if len(ask.asked) > 1 else "has a question"


def _exact(text: str) -> list[str]:
    return [BAR + visible(line) for line in text.split("\n")]


def _prose(text: str, indent: str = "") -> list[str]:
    """As `_exact`, but emoji stay whole."""
    return [BAR + indent + spelt(line).expandtabs(TAB_WIDTH) for line in text.removesuffix("\n").split("\n")]


def _question_lines(ask: Ask, number: int) -> list[str]:
    question = ask.questions[number]
    # Most askers give their questions as the text. Whatever else it says is read before the first.
    repeated = {line for each in ask.questions for line in each["question"].split("\n")}
    preface = [line for line in ask.text.split("\n") if line not in repeated and not number]
    lines = _prose("\n".join([*preface, question["question"]]))
    for marker, option in zip(questions.markers(question), question["options"], strict=True):
        lines.append(f"{BAR}{marker}. {spelt(option['label'])}")
        lines += _prose(option["description"], "    ") if option["description"] else []
    return lines


def _detail_lines(ask: Ask) -> list[str]:
    heading = f"{DETAIL_NAMES[ask.detail_kind]}:"
    if ask.kind == "plan":
        return _prose(ask.detail) if ask.text in ask.detail else [heading, *_prose(ask.detail)]
    # A diff's sign stands in front of the first tab stop.
    sign = 1 if ask.detail_kind == "diff" else 0
    texts = [text for _, text in display.detail_lines(ask.public())]
    return [heading, *(BAR + text[:sign] + text[sign:].expandtabs(TAB_WIDTH) for text in texts)]


def question_code(ask: Ask, code: str, question: int) -> str:
    """Each of several questions has a code of its own, so that no answer can slip to the next."""
    return f"{code}-{question + 1}" if len(ask.asked) > 1 else code


def how_to_answer(ask: Ask, code: str, question: int, has_buttons: bool) -> str:
    if ask.kind == "question":
        how, argument = _how_to_choose(ask.asked[question], has_buttons)
        line = f"{how}, or send /answer {question_code(ask, code, question)} {argument} or /deny {code}"
        line += f"\nTo begin again, send /redo {code}" if question and not has_buttons else ""
    elif ask.kind == "plan":
        line = f"To approve it, {'press the button or ' if has_buttons else ''}send /allow {code}\n"
        line += f"To send it back, reply with your comments, or send /deny {code} COMMENTS"
    elif ask.deny_only:
        line = f"Deny only: {ALLOW_AT_THE_DESK}.\nTo deny it, send /deny {code}"
    elif ask.risk == "L4":
        line = f"This one takes care: to allow it, type /allow {code}\nOr send /deny {code} [WHY]"
    else:
        line = f"{'Press a button, or send' if has_buttons else 'Send'} /allow {code} or /deny {code} [WHY]"
        if ask.rules:
            line += f"\nTo keep a rule: {' or '.join(f'/allow {code} {scope}' for scope in ask.rules)}"
    return f"Its secrets are masked here.\n{line}" if ask.masked and not ask.deny_only else line


def _how_to_choose(question: Question, has_buttons: bool) -> tuple[str, str]:
    """And the word that stands for the answer in a command."""
    if not (shown := questions.markers(question)):
        return "Reply to the question", "TEXT"
    marker = "number" if shown[0].isdecimal() else "letter"
    if has_buttons:
        how = "Tick your choices and press Send" if question["multiple"] else "Press your choice"
        how += ", reply in your own words" if question["free_text"] else ""
    else:
        how = "Reply with " + (f"{marker}s, such as {' '.join(shown[:2])}" if question["multiple"] else f"a {marker}")
        how += ", or in your own words" if question["free_text"] else ""
    return how, marker.upper() + ("S" if question["multiple"] else "")


def how_to_see_all(ask: Ask, code: str, parts: int) -> str:
    lines = ask.detail.removesuffix("\n").count("\n") + 1
    verb = "approve" if ask.kind == "plan" else "allow"
    return (
        f"{DETAIL_NAMES[ask.detail_kind]} ({lines:,} lines) would take {parts} messages. To read and then {verb} it,"
        f" send /detail {code}\nOr send /deny {code}"
    )


def chosen_so_far(question: Question, chosen: Sequence[str]) -> str:
    """The owner's own words are not repeated, since they may be a secret."""
    labels = {option["label"] for option in question["options"]}
    named = questions.SEPARATOR.join(each if each in labels else "your own words" for each in chosen)
    return f"You chose: {brief(named, MAX_ANSWER_CHARS)}"


def verdict(ask: Ask) -> str:
    """Of a closed ask, in a word or a few."""
    if ask.kind == "plan" and ask.state in (AskState.ALLOWED, AskState.DENIED):
        return "Approved" if ask.state is AskState.ALLOWED else "Sent back"
    return f"Allowed {LASTING[ask.remembered]}" if ask.remembered else ask.state.capitalize()


def outcome(ask: Ask, question: int | None = None) -> str:
    if ask.state in (AskState.EXPIRED, AskState.WITHDRAWN):
        return f"{verdict(ask)}, with no decision: {brief(ask.reason or '', 80)}."
    by = f"{verdict(ask)} by {brief(ask.who or '', 40)} through {ask.door}"
    if ask.answers and question is not None:
        return f"{by}: {brief(questions.SEPARATOR.join(ask.answers[question]), MAX_ANSWER_CHARS)}"
    return f"{by}."
