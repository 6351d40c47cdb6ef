"""What a person sends to answer an ask, and what that makes of it, or why it does not fit."""

from typing import Annotated, Any, Literal

from pydantic import Field

from host.base.errors import Invalid
from host.base.inputs import Input
from host.base.limits import MAX_ASK_TEXT_CHARS, MAX_OPTIONS, MAX_QUESTIONS
from host.desk.asks import questions
from host.desk.asks.records import Ask, AskState
from host.replies.desk import Remember
from memory.redaction import redact

LASTING = {"session": "for the session", "always": "always"}
Text = Annotated[str, Field(min_length=1, max_length=MAX_ASK_TEXT_CHARS)]
Words = Annotated[str, Field(max_length=MAX_ASK_TEXT_CHARS)]


class Answer(Input):
    decision: Literal["allow", "deny"] | None = None
    text: Text | None = Field(None, description="The answer to a lone question, or the reason for a denial")
    answers: Annotated[
        dict[Words, Words | Annotated[list[Words], Field(max_length=MAX_OPTIONS + 1)]] | None,
        Field(max_length=MAX_QUESTIONS, description='By question: a label, labels as "A, B" or a list, or free text'),
    ] = None
    remember: Remember | None = Field(None, description="With an allow: the one of the ask's `rules` to keep")


def outcome_of(ask: Ask, answer: Answer) -> tuple[AskState, dict[str, Any]]:
    """Its new state, and what to store with that."""
    if answer.remember and answer.decision != "allow":
        raise Invalid('remember: it goes with the decision "allow"')
    if answer.answers is not None and (ask.kind != "question" or answer.decision or answer.text):
        how = (
            "give them without a decision or a text"
            if ask.kind == "question"
            else 'give the decision "allow" or "deny"'
        )
        raise Invalid(f"answers: ask {ask.id} is a {ask.kind}; {how}")
    if answer.decision == "deny":
        return AskState.DENIED, {"answer": answer.text}
    if ask.kind == "question":
        return AskState.ANSWERED, _answered(ask, answer)
    if not answer.decision:
        back = "; a denial sends a plan back, with the text as your comments" if ask.kind == "plan" else ""
        raise Invalid(f'decision: give "allow" or "deny"{back}')
    if answer.remember and answer.remember not in ask.rules:
        raise Invalid(f"remember: ask {ask.id} cannot be allowed {LASTING[answer.remember]}: {_why_once(ask)}")
    return AskState.ALLOWED, {"answer": answer.text, "remembered": answer.remember}


def _answered(ask: Ask, answer: Answer) -> dict[str, Any]:
    asked = ask.asked
    if answer.answers is not None:
        # The owner was shown a question without options as it was typed, and everyone else with its secrets masked.
        chosen = questions.fit(asked, {redact(name): given for name, given in answer.answers.items()})
    elif answer.text and not answer.decision and len(asked) == 1:
        chosen = [questions.fit_one(asked[0], answer.text) if ask.questions else [answer.text]]
    elif ask.questions:
        raise Invalid(f"answers: ask {ask.id} is a question; answer {'; '.join(map(questions.describe, asked))}")
    else:
        raise Invalid(f"text: ask {ask.id} is a question; answer it with text, or deny it")
    return {"answers": chosen}


def _why_once(ask: Ask) -> str:
    if ask.kind == "plan":
        return "it is a plan; allow it once"
    if ask.risk == "L4":
        return "it is L4, which is asked each time; allow it once"
    if ask.masked:
        return "it holds a secret, which a rule would keep; allow it once"
    instead = "".join(f", or {LASTING[scope]}" for scope in ask.rules)
    return f"{ask.agent} offers no such rule for it; allow it once{instead}"
