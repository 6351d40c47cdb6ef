"""The question that an agent's final text ends on, in English or Chinese. No CLI marks this; see docs/live.md."""

import re

MAX_CLOSING_CHARS = 4000
MAX_QUESTION_CHARS = 2000
# More than this before a question in its paragraph is a report, and not what the question is about.
MAX_LEAD_CHARS = 200
MAX_REMARK_CHARS = 400
# Some words, with where they stand.
Line = tuple[int, str]

FENCE = re.compile(r"\s*(?:````*[^`]*$|~~~)")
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
    r"|^(?:please |just )?(?:reply|answer|respond) with\b"
    r"|^(?:i'm |i am )?(?:waiting for|awaiting) your\b|^请[你您]?(?:先)?(?:提供|确认|选择|告诉我|告知|指定)"
)
OPENS_QUESTIONS = _wording(
    r"\b(?:clarif\w+|questions? for you|before i|i need|to proceed)\b|确认|澄清|几个问题"
    r"|^\W*(?:(?:open|some|a few|two|three) )?(?:questions|decisions? (?:needed|for you))\W*$"
)
# What an agent adds after a question that it still leaves to the reader.
REMARK = _wording(
    r"\b(?:recommend\w*|suggest\w*|i(?:'d| would) (?:go|pick|choose|lean)|i lean|by default|otherwise|either)\b"
    r"|\b(?:yet|until you|meanwhile|in the meantime)\b|建议|推荐|倾向|尚未|还没"
)
PICKS = _wording(r"\b(?:which|prefer|options?|pick|choose)\b|哪|选")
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
    r"|committed|merged|pushed|deleted|deployed|installed|moved|replaced"
    r"|pass(?:es|ed|ing)?|now)\b|已|完成|通过|好了"
)
BLOCKED = _wording(
    r"\b(?:i (?:need|can(?:no|')t|could(?: no|n')t|have(?: no|n')t)|unable to|before i|blocked)\b|无法|不能|尚未|还没"
)
CHOICE = _wording(r"\bor\b|还是")


def ends_on_question(text: str) -> bool:
    return _start_of_question(_prose(text)) is not None


def closing_question(text: str) -> str | None:
    """The passage as it was written, with the options that are listed before or after it."""
    lines = _prose(text)
    if (index := _start_of_question(lines)) is None:
        return None
    first = _start_of_options(lines, index) if PICKS.search(lines[index][1]) else index
    start = lines[first][0] if len(text) - lines[first][0] <= MAX_QUESTION_CHARS else lines[index][0]
    return _shortened(_without_report(text[start:]) if start == lines[index][0] else text[start:])


def last_paragraph(text: str) -> str:
    return _shortened(text.rstrip().rpartition("\n\n")[2])


def _shortened(passage: str) -> str:
    passage = passage.strip()
    return passage if len(passage) <= MAX_QUESTION_CHARS else f"{passage[: MAX_QUESTION_CHARS - 1]}…"


def _without_report(passage: str) -> str:
    line = passage.partition("\n")[0].rstrip()
    starts = [0, *(found.end() for found in SENTENCE_END.finditer(line) if found.end() < len(line))]
    pairs = zip(starts, [*starts[1:], len(line)], strict=True)
    asking = next((start for start, end in pairs if QUESTION.search(line[start:end])), starts[-1])
    return passage[next(start for start in starts if asking - start <= MAX_LEAD_CHARS) :]


def _start_of_question(lines: list[Line]) -> int | None:
    """The index of the line where the passage begins."""
    words = [line for _, line in lines]
    end = len(words)
    while end and words[end - 1].strip() and not LIST_ITEM.match(words[end - 1]):
        end -= 1
    closing = _sentences(words, end, len(words))
    if closing and not AWAITS.search(closing[0][1]):
        if (index := _first_that_asks(closing, words[:end])) is not None:
            return index
        remark = " ".join(words[end:])
        if len(remark) > MAX_REMARK_CHARS or not REMARK.search(remark):
            return None
        lead, passage = _before(words, end)
        # Else the remark may be the text's own answer to it.
        return _first_that_asks([each for each in passage if ADDRESSED.search(each[1])], words[:lead])

    # The text ends on a list, or on a promise to go on, so a question would stand just before.
    lead, passage = _before(words, end)
    has_question = any(QUESTION.search(sentence) for _, sentence in passage)
    index = _first_that_asks(passage if has_question else passage + closing, words[:lead])
    return None if index is None else lead


def _before(words: list[str], end: int) -> tuple[int, list[Line]]:
    """The line that leads into the list before `end`, and its sentences with the questions of that list."""
    start = _start_of_list(words, end)
    lead = max(start - 1, 0)
    lead_in = _sentences(words, lead, start)
    listed = [each for each in _sentences(words, start, end) if QUESTION.search(each[1])]
    if not OPENS_QUESTIONS.search(" ".join(sentence for _, sentence in lead_in)):
        # A report may list questions too, as a FAQ does.
        listed = [each for each in listed if ADDRESSED.search(each[1])]
    return lead, lead_in + listed


def _start_of_list(words: list[str], end: int) -> int:
    """An option's title may have its description on the next line."""
    while end and (
        not words[end - 1].strip()
        or LIST_ITEM.match(words[end - 1])
        or (end > 1 and words[end - 2].startswith("**") and LIST_ITEM.match(words[end - 2]))
    ):
        end -= 1
    return end


def _start_of_options(lines: list[Line], question: int) -> int:
    """With the line that leads into them, if a list or a table stands just before the question."""
    words = [line for _, line in lines]
    start = _start_of_list(words, question)
    if not any(words[start:question]) and not (start and words[start - 1].rstrip("* ").endswith((":", "："))):
        return question
    return max(start - 1, 0)


def _first_that_asks(sentences: list[Line], earlier: list[str]) -> int | None:
    for position, (index, sentence) in enumerate(sentences):
        # A question that the text goes on from is rhetorical, unless it speaks to the reader.
        asks = QUESTION.search(sentence) and (position == len(sentences) - 1 or ADDRESSED.search(sentence))
        if not asks and not REQUEST.search(sentence):
            continue
        report = " ".join([*earlier, *(before for _, before in sentences[:position])]).strip()
        if asks and not _is_courtesy(sentence, report):
            return index
        if REQUEST.search(sentence) and (BLOCKED.search(report) or not FINISHED.search(report)):
            return index
    return None


def _is_courtesy(question: str, report: str) -> bool:
    if PLEASANTRY.search(question):
        return True
    if not report or not OFFER.search(question) or BLOCKED.search(report):
        return False
    if EXTRA.search(question):
        return True
    return not GO_AHEAD.search(question) and bool(FINISHED.search(report)) and not _weighs_options(question)


def _weighs_options(question: str) -> bool:
    """As against an offer of two more things, such as "Want me to commit or open a PR?"."""
    lowered = question.lower()
    return bool(CHOICE.search(question)) and (
        lowered.startswith(("should", "shall")) or not re.search(r" me |我", lowered)
    )


def _prose(text: str) -> list[Line]:
    """The last lines, without code, quotations, tables and headings."""
    lines: list[Line] = []
    end, room, is_code = len(text), MAX_CLOSING_CHARS, False
    # From the end, since a long text's start costs time, and may have been cut inside its code.
    while end >= 0 and room > 0:
        start = text.rfind("\n", 0, end) + 1
        line, end = text[start:end].rstrip(), start - 1
        if FENCE.match(line):
            is_code = not is_code
        elif not is_code and (line or lines) and _is_its_own(line):
            kept = line[-room:]
            lines.append((start + len(line) - len(kept), QUOTED.sub("it", kept.replace("’", "'"))))
            room -= len(line) + 1
    return lines[::-1]


def _is_its_own(line: str) -> bool:
    """A heading counts where it says that questions follow."""
    return not NOT_ITS_OWN_WORDS.match(line) or bool(line.startswith("#") and OPENS_QUESTIONS.search(line))


def _sentences(words: list[str], start: int, end: int) -> list[Line]:
    """Those of these lines, each with its line's index."""
    plain = ((index, re.sub(r"\*+|\b_+|_+\b", "", words[index].lstrip("-+• "))) for index in range(start, end))
    pieces = ((index, piece) for index, line in plain for piece in SENTENCE_END.split(line))
    return [(index, piece.strip()) for index, piece in pieces if re.search(r"\w", piece)]
