"""Fits answers to an ask's questions. Commands load this, so it imports nothing slow."""

import re
from collections.abc import Mapping, Sequence
from string import ascii_uppercase
from typing import TYPE_CHECKING

from host.base.errors import Invalid

if TYPE_CHECKING:
    from host.replies.desk import Question

SEPARATOR = ", "
MAX_QUOTED_CHARS = 80
_BETWEEN_MARKERS = re.compile(r"[\s,，、]+")


def fit(questions: Sequence["Question"], given: Mapping[str, str | list[str]]) -> list[list[str]]:
    """For each question, the labels that were chosen or the person's own words."""
    asked = [question["question"] for question in questions]
    if unknown := [name for name in given if name not in asked]:
        raise Invalid(f"answers: {_quoted(unknown[0])} was not asked; answer {'; '.join(map(describe, questions))}")
    if missing := [question for question in questions if question["question"] not in given]:
        raise Invalid(f"answers: also answer {'; '.join(map(describe, missing))}")
    return [fit_one(question, given[question["question"]]) for question in questions]


def fit_one(question: "Question", given: str | list[str]) -> list[str]:
    labels = [option["label"] for option in question["options"]]
    parts = _split(given, labels) if isinstance(given, str) else given
    chosen = list(dict.fromkeys(_label(part, labels) or part.strip() for part in parts))
    own_words = [part for part in chosen if part not in labels]
    if not chosen or "" in chosen:
        raise Invalid(f"the answer is empty; answer {describe(question)}")
    if len(chosen) > 1 and not question["multiple"]:
        raise Invalid(f"that is {len(chosen)} choices; answer {describe(question)}")
    if own_words and not question["free_text"]:
        raise Invalid(f"that is none of its choices; answer {describe(question)}")
    return chosen


def markers(question: "Question") -> list[str]:
    """What stands before each option where a person types their choice: letters if a number could be a label."""
    labels = [option["label"] for option in question["options"]]
    if any(label.strip().isdecimal() for label in labels):
        return [*ascii_uppercase[: len(labels)]]
    return [str(number) for number in range(1, len(labels) + 1)]


def from_typed(question: "Question", typed: str) -> list[str]:
    """Read `2`, `1, 3`, a label or free text, from a door that showed the `markers`. Quotes make any of it text."""
    typed, shown = typed.strip(), markers(question)
    if len(typed) > 2 and typed[0] in '"“' and typed[-1] in '"”':
        return fit_one(question, [typed[1:-1]])
    words = [word.upper() for word in _BETWEEN_MARKERS.split(typed) if word]
    are_numbers = shown[:1] == ["1"] and all(word.isdecimal() and len(word) < 3 for word in words)
    if are_numbers:
        words = [str(int(word)) for word in words]  # a Chinese keyboard writes its own digits
    if words and set(words) <= set(shown):
        return fit_one(question, [question["options"][shown.index(word)]["label"] for word in words])
    if words and are_numbers:
        as_text = "; put a number in quotes to send it as it is" if question["free_text"] else ""
        raise Invalid(f"there is no choice {typed}; answer {describe(question)}{as_text}")
    return fit_one(question, typed)


def describe(question: "Question") -> str:
    """Such as: "Which DB?" with one of 1 Postgres, 2 SQLite, or your own words."""
    name, pairs = _quoted(question["question"]), zip(markers(question), question["options"], strict=True)
    if not (choices := SEPARATOR.join(f"{marker}. {option['label']}" for marker, option in pairs)):
        return f"{name} in your own words"
    own_words = ", or with your own words" if question["free_text"] else ""
    return f"{name} with {'any' if question['multiple'] else 'one'} of {choices}{own_words}"


def in_words(questions: Sequence["Question"], answers: Sequence[Sequence[str]]) -> str:
    """All the answers as one text."""
    if len(questions) == 1:
        return SEPARATOR.join(answers[0])
    pairs = zip(questions, answers, strict=True)
    return "\n".join(f"{question['question']} {SEPARATOR.join(chosen)}" for question, chosen in pairs)


def _split(text: str, labels: list[str]) -> list[str]:
    """Into labels, if it consists of nothing else. A label may hold commas itself."""
    pieces, found, start = text.split(","), [], 0
    while start < len(pieces):
        longest = min(len(pieces), start + 1 + max((label.count(",") for label in labels), default=0))
        ends = (end for end in range(longest, start, -1) if _label(",".join(pieces[start:end]), labels))
        if not (end := next(ends, None)):
            return [text]
        found.append(",".join(pieces[start:end]))
        start = end
    return found


def _label(text: str, labels: list[str]) -> str | None:
    if text in labels:
        return text
    return next((label for label in labels if label.strip().casefold() == text.strip().casefold()), None)


def _quoted(text: str) -> str:
    line = " ".join(text.split())
    return f'"{line}"' if len(line) <= MAX_QUOTED_CHARS else f'"{line[:MAX_QUOTED_CHARS]}…"'
