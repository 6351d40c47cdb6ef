"""Answers to asks from chat. A press, a code or a number counts only for what had been shown whole before it."""

import re
from dataclasses import dataclass, replace
from typing import Literal

from host.base.errors import Conflict, Forbidden, Invalid, NotFound
from host.base.escaping import brief
from host.chat import ask_wording, outbox, question_progress, subjects
from host.chat.ask_messages import MAX_PARTS, TOO_LONG, AskMessages, code_for, was_shown_whole
from host.chat.codes import as_typed
from host.chat.parsing import first_word
from host.chat.question_progress import Progress
from host.chat.turn import ChatTurn
from host.desk.ask_service import Answerer, Asks
from host.desk.asks import questions, records
from host.desk.asks.answers import Answer
from host.desk.asks.records import Ask, AskState
from host.replies.desk import Remember

# An answer with its slash forgotten, or spoken, which must not become a job.
LIKE_AN_ANSWER = re.compile(r"\W*(allow|approve|deny|answer)\W+(\w{4})\b.{0,200}", re.IGNORECASE | re.DOTALL)
CODE = re.compile(r"(\w+)(?:[-–—]([0-9]{1,2}))?[,:;.。]*")
PRESS = re.compile(r"([a-z]+):([^:]+)(?::([0-9]{1,2}))?(?::([0-9]{1,2}))?")
SCOPES: dict[str, Remember] = {"session": "session", "always": "always"}
SCOPE_WORDS = re.compile(r"[-–—]*(?:for )?(?:this |the )?(session|always)\.?")
VOICE_NEVER_ANSWERS = "a voice note never answers an ask; use its buttons, or type its code"
LONG_OVER = "this button's ask is long over"


@dataclass(frozen=True)
class AskAnswers:
    asks: Asks
    messages: AskMessages

    def press(self, turn: ChatTurn, data: str) -> str:
        """Return what to tell the person."""
        check_answerer(turn)
        found = PRESS.fullmatch(data)
        was_shown = "SELECT 1 FROM chat_asks JOIN asks ON id = ask WHERE ask = ? AND channel = ?"
        if not (found and turn.tx.value(was_shown, found[2], turn.channel)):
            raise NotFound(LONG_OVER)
        verb, ask = found[1], records.by_id(turn.tx, found[2])
        if verb == "deny":
            return self._decide(turn, ask, Answer(decision="deny"))
        if verb in ("allow", *SCOPES):
            if ask.risk == "L4" and not ask.deny_only:
                raise Forbidden("this ask is allowed only by typing its code")
            return self._decide(turn, ask, Answer(decision="allow", remember=SCOPES.get(verb)))
        if verb == "detail":
            self._send_detail(turn, ask)
            return "It is on its way."
        if verb == "redo":
            self._begin_again(turn, ask)
            return "Your answers are dropped."
        if ask.kind != "question" or not found[3]:
            raise NotFound(LONG_OVER)
        return self._press_in_question(turn, ask, verb, int(found[3]), int(found[4] or 0))

    def typed(self, turn: ChatTurn, verb: Literal["allow", "deny", "answer"], rest: str) -> None:
        ask, question, text = self._named(turn, rest)
        if verb == "deny":
            self._confirm(turn, ask, Answer(decision="deny", text=text or None))
        elif (verb == "answer") != (ask.kind == "question") or (verb == "answer" and not text):
            raise Invalid(self.advice(turn, ask))
        elif verb == "answer":
            self.answer_or_deny(turn, ask, text, question)
        else:
            code, scope = code_for(turn.tx, turn.channel, ask), SCOPE_WORDS.fullmatch(as_typed(text).lower())
            if text and not scope:
                raise Invalid(f"an ask is allowed as it stands, or not at all; send only /allow {code}")
            if ask.risk == "L4" and rest == text:
                raise Forbidden(f"this ask is allowed only by typing its code: /allow {code}")
            self._confirm(turn, ask, Answer(decision="allow", remember=SCOPES[scope[1]] if scope else None))

    def answer_or_deny(self, turn: ChatTurn, ask: Ask, text: str, question: int | None) -> None:
        """All that free text can do to an ask. Words that name no question are for the first."""
        check_answerer(turn)
        if ask.kind != "question":
            self._confirm(turn, ask, Answer(decision="deny", text=text))
            return
        progress = self._at_question(turn, ask, question or 0)
        asked = ask.asked[progress.current]
        labels = [option["label"] for option in asked["options"]]
        chosen = questions.from_typed(asked, text) if labels else [text]
        if not set(chosen) <= set(labels):  # one's own words are one more choice beside those that are ticked
            chosen = [*(labels[each] for each in progress.ticked), *chosen]
        if closed := self._answer_question(turn, ask, progress, chosen):
            turn.say(f"Answered: {ask_wording.named_again(ask)}\n{_answers_in_brief(closed)}", ask=ask.id)
        elif not turn.message.private:
            turn.say("The next question is in your private chat.")

    def show_detail(self, turn: ChatTurn, rest: str) -> None:
        ask, _, _ = self._named(turn, rest)
        self._send_detail(turn, ask)
        if ask.detail and not turn.message.private:
            turn.say("It is in your private chat.")

    def redo(self, turn: ChatTurn, rest: str) -> None:
        self._begin_again(turn, self._named(turn, rest)[0])

    def refuse_lookalike(self, turn: ChatTurn, text: str) -> None:
        found = LIKE_AN_ANSWER.fullmatch(text)
        if ask_id := _coded(turn, found[2] if found else text):
            check_answerer(turn)
            raise Invalid(self.advice(turn, records.by_id(turn.tx, ask_id)))

    def advice(self, turn: ChatTurn, ask: Ask) -> str:
        if ask.state is not AskState.OPEN:
            return f"that ask is closed. {ask_wording.outcome(ask)}"
        code, question = code_for(turn.tx, turn.channel, ask), current_question(turn, ask) or 0
        if not was_shown_whole(turn, ask, question):
            missing = self.messages.what_is_missing(turn, ask, question)
            return f"that decided nothing, and {missing}. To deny it, send /deny {code}"
        return f"that decided nothing. {ask_wording.how_to_answer(ask, code, question, has_buttons=False)}"

    def _press_in_question(self, turn: ChatTurn, ask: Ask, verb: str, question: int, option: int) -> str:
        progress = self._at_question(turn, ask, question)
        asked = ask.asked[question]
        labels = [each["label"] for each in asked["options"]]
        if option >= len(labels) or verb not in (("tick", "untick", "send") if asked["multiple"] else ("choose",)):
            raise NotFound("that is none of this question's buttons; /asks shows it again")
        if verb in ("tick", "untick"):
            ticked = {*progress.ticked, option} if verb == "tick" else {*progress.ticked} - {option}
            if ticked != {*progress.ticked}:
                progress = replace(progress, ticked=sorted(ticked))
                question_progress.save(turn.tx, turn.channel, ask.id, progress)
                self.messages.show_ticks(turn.tx, turn.channel, ask, progress)
            return f"Ticked: {brief(questions.SEPARATOR.join(labels[each] for each in progress.ticked)) or 'nothing'}"
        if not (chosen := [labels[each] for each in (progress.ticked if verb == "send" else [option])]):
            raise Invalid("nothing is ticked; press your choices, and then Send")
        closed = self._answer_question(turn, ask, progress, chosen)
        return "Answered" if closed else ask_wording.chosen_so_far(asked, chosen)

    def _at_question(self, turn: ChatTurn, ask: Ask, question: int) -> Progress:
        """Refuse an answer to any question but the one whose turn it is."""
        self._check_open(turn, ask)
        progress, code = question_progress.of(turn.tx, turn.channel, ask.id), code_for(turn.tx, turn.channel, ask)
        if question != progress.current:
            state = "is answered already" if question < progress.current else "is not being asked"
            now = f"/answer {ask_wording.question_code(ask, code, progress.current)} answers the one that waits"
            raise Conflict(f"question {question + 1} {state}; {now}, and /redo {code} begins again")
        if not was_shown_whole(turn, ask, question):
            raise Conflict(self.messages.what_is_missing(turn, ask, question))
        return progress

    def _answer_question(self, turn: ChatTurn, ask: Ask, progress: Progress, chosen: list[str]) -> Ask | None:
        """Show the next question, or after the last return the answered ask."""
        answers = [*progress.answers, chosen]
        if len(answers) == len(ask.asked):
            by_name = {each["question"]: given for each, given in zip(ask.asked, answers, strict=True)}
            answer = Answer.model_validate({"answers": by_name} if ask.questions else {"text": chosen[0]})
            return self.asks.decide(turn.tx, ask.id, answer, Answerer("owner", turn.channel))
        question_progress.save(turn.tx, turn.channel, ask.id, Progress(answers))
        footer = ask_wording.chosen_so_far(ask.asked[progress.current], chosen)
        self.messages.show(turn.tx, turn.channel, ask, unasked=False)
        self.messages.close_question(turn.tx, turn.channel, ask, [progress.current], footer)
        return None

    def _begin_again(self, turn: ChatTurn, ask: Ask) -> None:
        self._check_open(turn, ask)
        if not (current := current_question(turn, ask)):
            raise Conflict("none of that ask's questions is answered yet, so there is nothing to take back")
        question_progress.save(turn.tx, turn.channel, ask.id, Progress())
        self.messages.close_question(turn.tx, turn.channel, ask, range(current + 1), "You began again.")
        self.messages.show(turn.tx, turn.channel, ask, unasked=False)

    def _send_detail(self, turn: ChatTurn, ask: Ask) -> None:
        self._check_open(turn, ask)
        if not ask.detail:
            turn.say("That ask has no more to show.", ask=ask.id)
            return
        if len(self.messages.parts(turn.channel, ask, 0, with_detail=True)) > MAX_PARTS:
            raise Invalid(TOO_LONG)
        on_its_way = "SELECT 1 FROM chat_outbox WHERE ask = ? AND channel = ? AND state = 'queued' AND rank = ?"
        if not turn.tx.value(on_its_way, ask.id, turn.channel, outbox.RANKS["notice"]):
            self.messages.show(turn.tx, turn.channel, ask, unasked=False, in_full=True)

    def _check_open(self, turn: ChatTurn, ask: Ask) -> None:
        if ask.state is not AskState.OPEN:
            raise Conflict(self.advice(turn, ask))

    def _named(self, turn: ChatTurn, rest: str) -> tuple[Ask, int | None, str]:
        """The ask and the question that a command names by a code or else by quoting, and the words after the code."""
        check_answerer(turn)
        word, text = first_word(rest)
        code, quoted = CODE.fullmatch(as_typed(word)), subjects.only(turn)
        if code and (ask_id := _coded(turn, code[1])):
            question = quoted.question if quoted and quoted.ask == ask_id else None
            return records.by_id(turn.tx, ask_id), max(int(code[2]) - 1, 0) if code[2] else question, text
        if quoted and quoted.ask:
            return records.by_id(turn.tx, quoted.ask), quoted.question, rest
        raise NotFound("give the code from the end of the ask; /asks shows the open ones again")

    def _confirm(self, turn: ChatTurn, ask: Ask, answer: Answer) -> None:
        turn.say(f"{self._decide(turn, ask, answer)}: {ask_wording.named_again(ask)}", ask=ask.id)

    def _decide(self, turn: ChatTurn, ask: Ask, answer: Answer) -> str:
        if answer.decision == "allow" and ask.state is AskState.OPEN:
            if ask.deny_only:
                raise Forbidden(ask_wording.ALLOW_AT_THE_DESK)
            if not was_shown_whole(turn, ask, 0):
                raise Conflict(self.messages.what_is_missing(turn, ask, 0))
        return ask_wording.verdict(self.asks.decide(turn.tx, ask.id, answer, Answerer("owner", turn.channel)))


def current_question(turn: ChatTurn, ask: Ask) -> int | None:
    return question_progress.of(turn.tx, turn.channel, ask.id).current if ask.kind == "question" else None


def check_answerer(turn: ChatTurn) -> None:
    if not turn.is_owner:
        raise Forbidden("only the owner answers asks")
    if turn.message.spoken:
        raise Forbidden(VOICE_NEVER_ANSWERS)


def _coded(turn: ChatTurn, code: str) -> str | None:
    return turn.tx.text("SELECT ask FROM chat_asks WHERE channel = ? AND code = ?", turn.channel, as_typed(code))


def _answers_in_brief(answered: Ask) -> str:
    """So that a mistyped number is seen."""
    return "\n".join(f"→ {brief(questions.SEPARATOR.join(chosen))}" for chosen in answered.answers or ())
