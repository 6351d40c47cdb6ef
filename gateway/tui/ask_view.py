"""How an ask, and a session that waits without one, are drawn."""

from rich.text import Text

from gateway.text import ask_text, markdown, session_text
from gateway.tui import words
from host.base.times import ago
from host.desk.asks.display import where
from host.replies.desk import Ask, ListedSession, Question, Remember

RISK_COLOURS = {"L1": words.GREEN, "L2": words.BLUE, "L3": words.AMBER, "L4": words.RED}
QUESTION_STYLES = {"question": "bold", "option": "", "hint": words.GREY}
RULE_KEYS: dict[Remember, str] = {"session": "s", "always": "a"}
MAX_NAMED_SLOTS = 8
ON_ITS_PAGE = "Answer on its page: choose it on the board, and press →."


def facts(ask: Ask) -> Text:
    colour = RISK_COLOURS.get(ask["risk"] or "", words.CYAN)
    return Text.assemble(
        words.line(f" {ask['risk'] or ask['kind'].upper()} ", f"bold reverse {colour}"),
        words.line(f" {ask['tool']}" if ask_text.own_tool(ask) else "", "bold"),
        words.line(f" from {ask['agent']} on {ask['host']}"),
        words.line(f" · {ask['risk_reason']}" if ask["risk_reason"] else "", colour),
        "\n",
        words.line(where(ask), words.AMBER if ask["began_in"] else ""),
    )


def request(ask: Ask) -> Text:
    return Text("\n".join(ask_text.text_lines(ask)), "bold")


def is_text_repeated(ask: Ask) -> bool:
    """By its questions, or by its plan's first line."""
    if ask["kind"] == "plan":
        return ask["text"] in ask["detail"].lstrip().partition("\n")[0]
    return ask_text.is_form(ask) and not ask_text.adds_to_questions(ask)


def prose(ask: Ask) -> list[Text]:
    """Its plan, its questions with their options, or the agent's words about it."""
    if ask["kind"] == "plan":
        return markdown.drawn(ask_text.prose_lines(ask["detail"]))
    lines = [line for each in ask["questions"] for line in (*question(each), Text())] if ask_text.is_form(ask) else []
    if ask["detail_kind"] == "note":
        lines += [Text(line, words.GREY) for _, line in ask_text.detail_lines(ask)]
    return lines


def question(asked: Question) -> list[Text]:
    return [Text(line, QUESTION_STYLES[kind]) for kind, line in ask_text.question_lines(asked)]


def rules(ask: Ask) -> list[Text]:
    """A rule's key is named only here, beside what it would keep."""
    return [
        Text.assemble(
            (key, f"bold {words.AMBER}"),
            (f" allows it {ask_text.LASTING[scope]}, and keeps: ", words.GREY),
            words.line(ask["rules"][scope]),
        )
        for scope, key in RULE_KEYS.items()
        if scope in ask["rules"]
    ]


def waiting(sessions: list[ListedSession]) -> list[Text]:
    lines = []
    for session in sessions:
        heading = words.line(f"▲ {session_text.name(session)}", f"bold {words.AMBER}")
        lines.append(Text.assemble(heading, (f" · waiting for {ago(session['since'])}", words.GREY)))
        if asked := session_text.latest(session) or session_text.detail_of(session):
            lines.append(Text(f"  {asked}"))
        advice = ON_ITS_PAGE if session_text.takes_prompt(session) else session_text.elsewhere(session)
        lines.append(Text(f"  {advice}", words.GREY))
    return lines


def also_waiting(sessions: list[ListedSession]) -> str:
    slots = ", ".join(str(session["slot"]) for session in sessions[:MAX_NAMED_SLOTS])
    more = " and more" if len(sessions) > MAX_NAMED_SLOTS else ""
    return f"slots {slots}{more} wait too" if sessions[1:] else f"slot {slots} waits too"
