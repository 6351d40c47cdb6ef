"""An ask in words, for the command line and the TUI."""

from collections import Counter
from typing import TYPE_CHECKING

from gateway.text.written import SafeText, phrase
from host.base.escaping import spelt, visible
from host.desk.asks import display, questions

if TYPE_CHECKING:
    from host.replies.desk import Ask, Question, Remember

TAB_CELLS = 4
LASTING: dict["Remember", str] = {"session": "for this session", "always": "always"}
PLAN_OUTCOMES = {"allowed": "approved", "denied": "sent back"}


def asker(ask: "Ask") -> str:
    """Such as "AGENT on laptop, slot 2, api on main, in ~/api"."""
    return ", ".join(filter(None, (visible(f"{ask['agent']} on {ask['host']}"), display.where(ask))))


def text_lines(ask: "Ask") -> list[str]:
    """A question or a plan is prose, and keeps its emoji. In a request every character counts."""
    return [*map(visible, ask["text"].split("\n"))] if ask["kind"] == "permission" else prose_lines(ask["text"])


def prose_lines(text: str) -> list[str]:
    """Nothing in it can erase or hide another part, as a return would in output."""
    return [spelt(line.removesuffix("\r")).expandtabs(TAB_CELLS) for line in text.rstrip("\n").split("\n")]


def is_form(ask: "Ask") -> bool:
    """Whether it has options or several questions, and so is more than its text."""
    return len(ask["questions"]) > 1 or any(question["options"] for question in ask["questions"])


def adds_to_questions(ask: "Ask") -> bool:
    """Whether its text says more than they do."""
    return ask["text"] != "\n".join(question["question"] for question in ask["questions"])


def own_tool(ask: "Ask") -> str:
    """Empty where the tool's name would only repeat its kind."""
    return "" if ask["tool"] == ask["kind"] else visible(ask["tool"])


def with_tool(ask: "Ask", text: str) -> str:
    """Such as "Bash make". A question or a plan speaks for itself."""
    return f"{visible(ask['tool'])} {text}" if ask["kind"] == "permission" else text


def answer_line(ask: "Ask", answer: str) -> SafeText:
    """The answers to several questions have a line each."""
    return phrase(answer.replace("\n", "; ") if len(ask["questions"]) > 1 else answer)


def question_lines(question: "Question") -> list[tuple[str, str]]:
    """Each line's kind (question, option or hint) and its text. An option is one line, so it poses as no other."""
    lines = [("question", line) for line in prose_lines(question["question"])]
    for marker, option in zip(questions.markers(question), question["options"], strict=True):
        description = spelt(" ".join(option["description"].split()))
        label = spelt(option["label"]).expandtabs(TAB_CELLS)
        lines.append(("option", f"  {marker}. {label}" + (f" — {description}" if description else "")))
    return [*lines, ("hint", f"  {how_to_answer(question)}")]


def how_to_answer(question: "Question") -> str:
    if not (shown := questions.markers(question)):
        return "Answer in your own words"
    how = f"Choose any, as in {','.join(shown[:2])}" if question["multiple"] else "Choose one"
    return f"{how}, or answer in your own words" if question["free_text"] else how


def outcome(ask: "Ask") -> str:
    """Its state, as one says it of its kind: "allowed for this session", "sent back"."""
    if scope := ask.get("remembered"):
        return f"{ask['state']} {LASTING[scope]}"
    return PLAN_OUTCOMES.get(ask["state"], ask["state"]) if ask["kind"] == "plan" else ask["state"]


def kept_rule(ask: "Ask") -> str:
    scope = ask.get("remembered")
    return visible(ask["rules"][scope]) if scope else ""


def detail_lines(ask: "Ask") -> list[tuple[str, str]]:
    """With tabs as spaces. A diff's sign takes no part in the indentation, so every level is equally wide."""
    signs = 1 if ask["detail_kind"] == "diff" else 0
    return [
        (kind, line[:signs].expandtabs(TAB_CELLS) + line[signs:].expandtabs(TAB_CELLS))
        for kind, line in display.detail_lines(ask)
    ]


def extent(lines: list[tuple[str, str]]) -> str:
    """Such as "9 lines, +3 -3"."""
    kinds = Counter(kind for kind, _ in lines)
    size = f"{len(lines):,} lines" if len(lines) != 1 else f"1 line of {len(lines[0][1]):,} characters"
    return f"{size}, +{kinds['added']:,} -{kinds['removed']:,}" if kinds["added"] or kinds["removed"] else size
