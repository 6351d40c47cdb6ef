"""Whether an agent's final text waits for an answer, in English or Chinese. No CLI marks this; see docs/drivers.md."""

import re

MAX_CLOSING_CHARS = 4000

FENCE = re.compile(r"\s*(```|~~~)")
NOT_ITS_OWN_WORDS = re.compile(r"\s*(?:>|\||#{1,6}\s|[-*_]{3,}\s*$)")
QUOTED = re.compile(r"`[^`\n]*`|\"[^\"\n]*\"|“[^”\n]*”|「[^」\n]*」|https?://[!-~]*[\w/]", re.ASCII)
LIST_ITEM = re.compile(
    r"\s*(?:[-+•]\s|\*\s|\**(?:\(?(?:\d{1,2}|[A-Za-z])[.)]\**\s|\d{1,2}、|Option \w+|方案\w))|\s{2,}\S"
)
SENTENCE_END = re.compile(r"(?<=[.?!])\s+|(?<=[。？！])")
QUESTION = re.compile(r"[\w)）][?？][\W_]*$|^[(\[]y(?:es)?/no?[)\]]|吗[。\s]*$", re.IGNORECASE)


def _wording(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


ADDRESSED = _wording(r"\byou\b|\b(?:should|shall|may|can) (?:i|we)\b|\bwant me\b|[你您]|请问|[要需]我")
REQUEST = _wording(
    r"^please (?:provide|specify|confirm|clarify|choose|pick|tell me|approve|grant)\b"
    r"|^(?:please )?(?:let me know|tell me) (?:which|how you)|^i need (?:you to|your|to know|(?:a \w+ |some )?more)\b"
    r"|^(?:i'm |i am )?(?:waiting for|awaiting) your\b|^请[你您]?(?:先)?(?:提供|确认|选择|告诉我|告知|指定)"
)
OPENS_QUESTIONS = _wording(r"\b(?:clarif\w+|questions? for you|before i|i need|to proceed)\b|确认|澄清|几个问题")
AWAITS = _wording(
    r"^(?:once (?:you|i)|(?:please |just )?let me know|tell me|i'll (?:wait|proceed))\b|^(?:确认|告诉我|收到)"
)
PLEASANTRY = _wording(
    r"\b(?:anything|something|what) else\b|\bany (?:other|more|further) \w+|\bany questions\b|\bcan i (?:help|assist)"
    r"|\b(?:that|this) (?:help|make sense|answer)|还有(?:什么|其他|其它|别的)|有什么(?:我)?(?:可以|能|需要)帮"
)
OFFER = _wording(
    r"^(?:(?:would you|do you) (?:also )?(?:like|want|need)|want|need|shall i|should i)\b"
    r"|(?:需要|要不要|还要|是否要|要)我|(?:还|是否)需要|要不要"
)
GO_AHEAD = _wording(
    r"\b(?:proceed|continue|go ahead|(?:implement|apply|make|fix) (?:it|this|that|these|those|them|the))\b"
    r"|\b(?:start|begin)\b|继续|开始|执行|实施"
)
EXTRA = _wording(r"\b(?:also|too|as well|more|further|deeper|explain|elaborate)\b|还(?!是)|也|再|顺便|进一步|详细")
FINISHED = _wording(
    r"\b(?:done|fixed|added|created|updated|implemented|removed|renamed|refactored|wrote|written|completed?|finished"
    r"|pass(?:es|ed|ing)?|now)\b|已|完成|通过|好了"
)
BLOCKED = _wording(
    r"\b(?:i (?:need|can(?:no|')t|could(?: no|n')t|have(?: no|n')t)|unable to|before i|blocked)\b|无法|不能|尚未|还没"
)
CHOICE = _wording(r"\bor\b|还是")


def ends_on_question(text: str) -> bool:
    earlier, closing = _closing(text)
    for index, sentence in enumerate(closing):
        report = " ".join([earlier, *closing[:index]]).strip()
        is_last = index == len(closing) - 1
        # A question that the text goes on from is rhetorical, unless it speaks to the reader.
        asks = QUESTION.search(sentence) and (is_last or ADDRESSED.search(sentence))
        if asks and not _is_courtesy(sentence, report):
            return True
        if REQUEST.search(sentence) and (BLOCKED.search(report) or not FINISHED.search(report)):
            return True
    return False


def _is_courtesy(question: str, report: str) -> bool:
    if PLEASANTRY.search(question):
        return True
    if not report or not OFFER.search(question) or BLOCKED.search(report):
        return False
    if EXTRA.search(question):
        return True
    return not GO_AHEAD.search(question) and bool(FINISHED.search(report)) and not _weighs_options(question)


def _weighs_options(question: str) -> bool:
    return bool(CHOICE.search(question)) and question.lower().startswith(("should", "shall"))


def _closing(text: str) -> tuple[str, list[str]]:
    """The text before the closing passage, and that passage's sentences."""
    lines = _prose(text)
    paragraph: list[str] = []
    while lines and lines[-1].strip() and not LIST_ITEM.match(lines[-1]):
        paragraph.insert(0, lines.pop())
    closing = _sentences(paragraph)
    if closing and not AWAITS.search(closing[0]):
        return " ".join(lines), closing

    # The text ends on a list, or on a promise to go on, so a question would stand just before.
    items: list[str] = []
    while lines and (not lines[-1].strip() or LIST_ITEM.match(lines[-1])):
        items.insert(0, lines.pop().lstrip("-+• "))
    lead_in = _sentences(lines[-1:])
    listed = [sentence for sentence in _sentences(items) if QUESTION.search(sentence)]
    if not OPENS_QUESTIONS.search(" ".join(lead_in)):
        # A report may list questions too, as a FAQ does.
        listed = [sentence for sentence in listed if ADDRESSED.search(sentence)]
    passage = lead_in + listed
    return " ".join(lines[:-1]), passage if any(map(QUESTION.search, passage)) else passage + closing


def _prose(text: str) -> list[str]:
    """The last lines, without code, quotations, tables and headings."""
    lines, fenced = [], False
    for line in text.splitlines():
        if FENCE.match(line):
            fenced = not fenced
        elif not fenced and not NOT_ITS_OWN_WORDS.match(line):
            lines.append(line)
    ending = "\n".join(lines).strip()[-MAX_CLOSING_CHARS:]
    return QUOTED.sub("it", ending.replace("’", "'")).splitlines()


def _sentences(lines: list[str]) -> list[str]:
    pieces = (piece for line in lines for piece in SENTENCE_END.split(re.sub(r"\*+|\b_+|_+\b", "", line)))
    return [piece.strip() for piece in pieces if re.search(r"\w", piece)]
