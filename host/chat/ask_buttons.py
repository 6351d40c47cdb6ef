"""The buttons under an ask. Their data is `VERB:ASK`, and for a question also its number and the option's."""

from host.base.escaping import brief
from host.chat.channel import Button
from host.chat.question_progress import Progress
from host.desk.asks import questions
from host.desk.asks.records import Ask

MAX_LABEL_CHARS = 48
RULE_LABELS = {"session": "Allow for this session", "always": "Allow always"}


def to_answer(ask: Ask, progress: Progress) -> list[Button]:
    """For an ask that is shown whole."""
    if ask.kind == "question":
        return _for_question(ask, progress)
    if ask.kind == "plan":
        return [Button("Approve", f"allow:{ask.id}"), to_deny(ask)]
    if ask.risk == "L4" or ask.deny_only:
        return [to_deny(ask)]
    lasting = [Button(RULE_LABELS[scope], f"{scope}:{ask.id}", row) for row, scope in enumerate(ask.rules, 1)]
    return [Button("Allow", f"allow:{ask.id}"), to_deny(ask), *lasting]


def to_deny(ask: Ask, row: int = 0) -> Button:
    return Button("Send back" if ask.kind == "plan" else "Deny", f"deny:{ask.id}", row)


def to_see_all(ask: Ask) -> Button:
    return Button("Read it all", f"detail:{ask.id}")


def _for_question(ask: Ask, progress: Progress) -> list[Button]:
    question, about = ask.asked[progress.current], f"{ask.id}:{progress.current}"
    buttons = []
    for row, (marker, option) in enumerate(zip(questions.markers(question), question["options"], strict=True)):
        # A box says what a press does, and does not toggle: a second press before it is redrawn changes nothing.
        box, verb = ("☑ ", "untick") if row in progress.ticked else ("☐ ", "tick")
        box, verb = (box, verb) if question["multiple"] else ("", "choose")
        label = f"{box}{marker}. {brief(option['label'], MAX_LABEL_CHARS)}"
        buttons.append(Button(label, f"{verb}:{about}:{row}", row))
    last_row = len(buttons)
    send = [Button("Send", f"send:{about}", last_row)] if buttons and question["multiple"] else []
    redo = [Button("Begin again", f"redo:{ask.id}", last_row)] if progress.current else []
    return [*buttons, *send, *redo, to_deny(ask, last_row)]
