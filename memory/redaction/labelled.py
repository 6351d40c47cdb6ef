"""Values that follow a label: in a variable, a settings file, code, an option, or a sentence in English or Chinese."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from memory.redaction import values
from memory.redaction.names import CHINESE, STEMS, Strength, strength_of
from memory.redaction.spans import Span
from memory.redaction.values import HAN, Value

MAX_NAME_CHARS = 60
_STEM = re.compile(STEMS, re.ASCII | re.IGNORECASE)
_CHINESE = re.compile(CHINESE)
_NAME_CHARACTERS = re.compile(r"[\w.-]*", re.ASCII)
_NAME_END = re.compile(r"[\w-]*(?:\.[\w-]+)*", re.ASCII)
_USES = re.compile(r"(?:\$|/[\w.-]+/)\Z")
_TWO_WORDS = re.compile(r"([A-Za-z]{2,12}) \Z")

_GAP = r"[ \t\u3000]{0,40}+"
_CLOSE = r"(?:\\{0,3}[\"'`”」]\]?|\]|\*\*)?"
_ASIDE = r"(?: ?[(（][^()（）\n]{1,30}[)）])?"
_WHOSE = r"(?: (?:for|of|on|to|at|in)(?: [\w.@'/-]{1,40}){1,4}?)?"
_CHINESE_IS = (
    r"(?:已经?|现在|目前|默认|统一|也|都|就|还|仍然?|一般|暂时|临时|被|应该|我们?|刚|先|给你){0,4}"
    r"(?:是|(?:修改|更改|更新|重置|设置|設定|改|设|設|换|变)?[为為成]|用|填|如下)了?"
)
# What may stand between a label and its value. The group's name is the form, and the first that fits is taken.
_JOINT = re.compile(
    "|".join(
        f"(?P<{form}>{pattern})"
        for form, pattern in {
            "element": r"(?:</(?:name|key)>\s{0,40}<(?:value|string)|[\"']?(?: \w{1,20}=\"[^\"]{0,40}\"){0,3})>"
            r"\s{0,40}+(?:<!\[CDATA\[)?(?=[^<]{1,200}(?:</|\]\]>))",
            "paired": r"\\?[\"']?,?\s{1,40}\\?[\"']?(?:value|default)\\?[\"']? ?[:=] ?|\",\"value\":",
            "typed": r": ?(?:&?str|[Ss]tring|SecretStr|bytes)(?: \| None)? ?= ?| string = ",
            "block": r": [|>][+-]?\r?\n[ \t]{1,40}",
            "below": rf"(?:{_CHINESE_IS}| is)?[:：]{_GAP}\r?\n\s{{0,40}}(?=[^\s:=]{{1,100}}[ \t]*(?:[\r\n]|\Z))",
            "compared": rf"{_CLOSE} ?[=!]==? ?|[\"'], ?(?=[\"'])|\((?=[\"'])",
            "tight": r"=(?![ \t=>])|:[-=](?=\w)",
            "assigned": rf"{_CLOSE}{_GAP}(?:=>|:=|\?=|[=＝]|->|→){_GAP}",
            "colon": rf"{_CLOSE}{_ASIDE}{_WHOSE}{_GAP}[:：](?!:)(?:\*\*)?{_GAP}",
            "said": rf"{_CLOSE}{_ASIDE}(?:{_WHOSE}(?:'s| is| are| was| will be| should be|(?: is| was| has been)?"
            rf" (?:set|changed|reset|updated|rotated) to| to)(?: now| still| just| currently)?(?: ?:)? "
            rf"|{_GAP}{_CHINESE_IS}{_GAP}[:：]?{_GAP})",
            "spaced": rf"{_CLOSE}(?: [|–—07-](?= ))?{_GAP}",
        }.items()
    ),
    re.IGNORECASE,
)
_ELEMENT = re.compile(r"[^<\n]+?(?=\s{0,40}</|\]\]>)")
_LINE_ENDS = re.compile(r"[ \t]*(?:[\r\n]|\\n|\Z)|[ \t]+#|[\"'`，。；）]|[.!](?:\s|\Z)")
_ARGUMENT_ENDS = re.compile(r",(?:\s|\Z)|\)")
_CLAUSE_ENDS = re.compile(
    r"[,;] |\)| (?:and|but|so|for|on|now|if|in|at) | ?(?!加密|哈希|编码|格式|类型|字段|算法|存|的|时)[\u3400-\u9fff]"
)
_PHRASE = re.compile(
    r"[^\W_][\w!@$%^&*-]{0,20}(?: [\w!@$%^&*-]{1,20}){1,7}(?=[ \t]*(?:[\r\n，。]|\Z)| +#|\.(?:\s|\Z))", re.ASCII
)
_LINE_STARTS = re.compile(r"(?:\A|\n)[ \t+-]*\Z")
_SETTER = re.compile(r"(?:\bENV|#define|\bsetx?(?: -\w+)?|\bsetenv) \Z")
_PASSWORD = re.compile("pass|pw|psk|密码|密碼|口令", re.IGNORECASE)
_WAS_SET = re.compile(r"changed|updated|\b(?:I|[Ww]e|ve|just) (?:re)?set ")
_DIRECTIVES = frozenset(("requirepass", "masterauth", "rootpw", "bindpw", "auth_pass"))
_MESSAGE = re.compile(
    r"\b(?:required|invalid|incorrect|must|should|cannot|can't|enter|please|missing|expired|characters|too|failed)\b",
    re.IGNORECASE,
)
_NEXT_ATTRIBUTE = re.compile(r"[a-z_-]+=.")
_SIGN = re.compile(r"[A-Za-z][!@#$%^&*+?~]+[A-Za-z]|[!@#$%^&*]{2}|[A-Za-z][@#$%^&]\Z")
_COUNTS = re.compile(r" ?(?:[位个個次天秒分小年月字号条种]|char|byte|bit|digit|second|day|time|token|iteration|round)")
_CHINESE_VALUE = re.compile(rf"[{HAN}]{{4,12}}[0-9A-Za-z]{{0,12}}(?=[\s，。；！]|\Z)")
# A remark on a password has one of these, and a password in Chinese characters seldom has.
_CHINESE_REMARK = re.compile(
    "[的了吗呢吧不没无未必需请须错误空什么多少至位密码钥令牌存设置改输填选默认用户由在从见和或与这那个为是否以可随机"
    "应已将被同自配环变期效失敏感信息字符串數錯請設]"
)


@dataclass(frozen=True)
class Label:
    name: str
    strength: Strength
    before: str
    """The end of the text in front of it."""

    @property
    def is_variable(self) -> bool:
        return self.name.isupper()

    @property
    def starts_line(self) -> bool:
        return bool(_LINE_STARTS.search(self.before))

    @property
    def is_password(self) -> bool:
        """One that a person made up, and so may be any word or several."""
        return bool(_PASSWORD.search(self.name)) and self.strength is Strength.STRONG

    @property
    def is_pin(self) -> bool:
        return self.name.lower().endswith(("pin", "pincode", "pass", "pw"))


def find(text: str) -> Iterator[Span]:
    position = 0
    while stem := _STEM.search(text, position):
        label, position = _label_at(text, stem)
        joint = _JOINT.match(text, position) if label.strength else None
        if joint and (span := _secret_after(text, label, joint)):
            yield span
            position = span.end


def _label_at(text: str, stem: re.Match[str]) -> tuple[Label, int]:
    """The label that a stem is part of, and where it ends."""
    start, end = stem.span()
    before = text[max(start - MAX_NAME_CHARS, 0) : start]
    if _CHINESE.match(stem[0]):
        return Label(stem[0], Strength.WEAK if stem[0][0] == "凭" else Strength.STRONG, before), end
    head, tail = _NAME_CHARACTERS.match(before[::-1]), _NAME_END.match(text, end, end + MAX_NAME_CHARS)
    assert head and tail
    name, before = head[0][::-1] + stem[0] + tail[0], before[: len(before) - head.end()]
    strength = strength_of(name)
    if name.lower() in ("key", "token") and (word := _TWO_WORDS.search(before[-13:])):  # "API key"
        strength = max(strength, strength_of(f"{word[1]} {name}".lower()))
    # `$PASSWORD:` and `/etc/passwd:` use the name, and set nothing.
    is_used = bool(_USES.search(before)) and not text.startswith(("=", " ="), tail.end())
    return Label(name, Strength.NONE if is_used else strength, before), tail.end()


def _secret_after(text: str, label: Label, joint: re.Match[str]) -> Span | None:
    form, position = joint.lastgroup or "", joint.end()
    if form == "element":
        content = _ELEMENT.match(text, position, position + 210)
        value = Value(position, content[0], ">") if content else None
        return Span(value.start, value.end) if value and _is_secret(text, label, "assigned", value) else None
    if label.name.isascii() and form == "spaced" and joint[0] == joint[0].rstrip():  # only Chinese needs no space
        return None
    if form == "spaced" and joint[0].isspace() and _is_option(label):
        form = "option"
    if label.name.lstrip("-").lower() in ("pass", "pw") and (form in ("tight", "option") or label.starts_line):
        label = replace(label, strength=Strength.STRONG)
    if form == "below":
        form = "spaced"
    if joint[0] == " to " and not _WAS_SET.search(label.before):  # "Reset the password to continue."
        form = "spaced"
    if form in ("colon", "assigned", "tight", "block", "said") and (phrase := _phrase(text, label, form, position)):
        return phrase
    if not (value := values.read(text, position)):
        return _in_chinese(text, label, form, position)
    if not _is_secret(text, label, form, value):
        return None
    return Span(value.start, (values.read(text, position, whole=True) or value).end)


def _is_option(label: Label) -> bool:
    return label.name.startswith("-") or label.name in _DIRECTIVES or bool(_SETTER.search(label.before))


def _phrase(text: str, label: Label, form: str, position: int) -> Span | None:
    """Several words without quotes, up to the end of the line or the sentence."""
    # After `NAME=word`, the next words are a command.
    if not label.is_password or (form == "tight" and not (label.starts_line and label.name.endswith("phrase"))):
        return None
    if not (phrase := _PHRASE.match(text, position)) or values.is_about(phrase[0]) or "_" in phrase[0]:
        return None
    first, *rest = phrase[0].split()
    usual = sum(map(values.is_word, rest))
    # Four words of which only the first is usual, as in "correct horse battery staple", are no sentence.
    is_sentence = values.is_word(first) and (usual or len(rest) < 3 or len(first) < 5)
    if is_sentence or first.isdigit() or len(first) < 2 or _MESSAGE.search(phrase[0]):
        return None
    if any(map(str.isdigit, first)):  # it is a password by itself, and a remark may follow
        is_like_one = label.starts_line and form != "said" and not usual
    elif any(map(str.isdigit, phrase[0])):
        is_like_one = usual <= (label.starts_line and form != "said")
    else:
        is_like_one = not usual and phrase[0].count(" ") >= 2 and phrase[0].islower()
    return Span(*phrase.span()) if is_like_one else None


def _in_chinese(text: str, label: Label, form: str, position: int) -> Span | None:
    if label.strength is Strength.STRONG and form in ("colon", "said", "assigned", "tight"):
        found = _CHINESE_VALUE.match(text, position)
        if found and label.name in ("密码", "密碼", "口令") and not _CHINESE_REMARK.search(found[0]):
            return Span(*found.span())
    return None


def _is_secret(text: str, label: Label, form: str, value: Value) -> bool:
    word = value.text
    if not values.is_literal(word) or values.names_another(word):
        return False
    if value.quote == "`" and (form == "tight" or " " in word):  # a command whose output is the value
        return False
    # In `NAME=a.b(c` a bracket is one more sign, unless the name is that of an argument.
    is_setting = (form == "tight" or _LINE_ENDS.match(text, value.end)) and not label.before.rstrip().endswith(
        ("(", ",")
    )
    if not value.quote and values.is_code(word) and not (is_setting and _is_unlike_code(label, form, word)):
        return False
    if not value.quote and (word.startswith("-") and not values.is_random(word)):
        return False
    if label.strength is Strength.FAINT:
        return form not in ("spaced", "compared") and " " not in word and values.is_random(word)
    if _NEXT_ATTRIBUTE.match(word) and form == "spaced":
        return False
    if word.isdigit():
        least = 4 if label.strength is Strength.STRONG or label.is_pin else 8
        least = max(least, 6) if form == "spaced" and label.name.isascii() and not label.is_pin else least
        return len(word) >= least and not _COUNTS.match(text, value.end)
    if label.strength is Strength.WEAK or form in ("spaced", "compared"):
        return _is_surely_secret(label, form, value)
    if value.quote and value.quote != "`":
        return _is_quoted_secret(form, word)
    return _is_bare_secret(text, label, form, value)


def _is_unlike_code(label: Label, form: str, word: str) -> bool:
    if values.is_about(word) or values.is_attribute(word):
        return False
    if "(" in word or "[" in word:
        return values.is_mixed(word) and not word.endswith((")", "(", "[")) and not {"'", '"', "]"} & set(word)
    return values.is_mixed(word) or (label.is_variable and form == "tight")


def _is_surely_secret(label: Label, form: str, value: Value) -> bool:
    """Where the label or the form leaves doubt, the value must speak for itself."""
    word = value.text
    if form == "spaced" and value.quote not in ("", "`") and label.name.lower() in ("password", "passphrase", "密码"):
        return _is_quoted_secret("said", word)
    if " " in word or (values.is_about(word) and "_" in word and not value.quote):
        return False
    if label.strength is Strength.WEAK and form in ("spaced", "compared"):
        return values.is_random(word) or (label.is_pin and values.is_mixed(word) and not word.islower())
    is_set = form in ("tight", "option") or (bool(value.quote) and form != "spaced" and form != "compared")
    is_long = len(word) >= (8 if is_set else 14) and (is_set or (word.islower() and form != "compared"))
    is_made_up = word.isalpha() and word.isascii() and not (values.is_word(word) or values.is_about(word))
    return values.is_mixed(word) or (is_long and is_made_up)


def _is_quoted_secret(form: str, word: str) -> bool:
    words = word.split()
    if not word.isascii() and _CHINESE_REMARK.search(word):
        return False
    if len(words) > 1:
        is_sentence = words[0].istitle() or word.endswith((".", ":", "?"))
        has_usual_words = values.is_about(word) or any(map(values.is_common_word, words))
        return not (_MESSAGE.search(word) or (is_sentence and has_usual_words and not any(map(str.isdigit, word))))
    is_name = values.is_about(word) and word.replace("_", "").isalpha() and form == "said"
    return not is_name and (word.lower() == "secret" or not values.is_common_word(word))


def _is_bare_secret(text: str, label: Label, form: str, value: Value) -> bool:
    word = value.text
    in_code = label.name.startswith(("self.", "this.", "cls.")) or label.before.rstrip().endswith("(")
    is_set = form in ("tight", "option", "block") and not in_code
    is_argument = _ARGUMENT_ENDS.match(text, value.end) and not label.is_variable
    if is_set and not is_argument:
        is_template = word.isupper() and word.replace("_", "").isalpha() and (form == "option" or "_" in word)
        if is_template or (values.is_common_word(word) and word != "secret"):
            return False
        is_identifier = values.is_about(word) and "_" in word and not any(map(str.isdigit, word))
        is_talk = form == "option" and values.is_word(word)  # "with --password given"
        return label.is_variable or (len(word) >= 3 and not is_talk and not is_identifier)
    if len(word) < (3 if form == "colon" and _LINE_ENDS.match(text, value.end) else 5) or values.is_word(word):
        return False
    if any(map(str.isdigit, word)) or _SIGN.search(word):
        return not (word.isidentifier() and "_" in word and word.islower() and (in_code or values.is_about(word)))
    # Letters alone may be a variable, a type or the next word of a sentence.
    letters = word.replace("-", "").rstrip("!")
    if form == "colon" and label.is_password and not values.is_about(word):
        letters = letters.replace("_", "")
    is_camel_case = not (letters.islower() or letters.istitle())
    if in_code or not letters.isalpha() or (is_camel_case and (values.is_about(word) or form == "assigned")):
        return False
    if form == "said" and ("-" in word and word.count("-") < 2):
        return False
    if _LINE_ENDS.match(text, value.end):
        return True
    is_in_sentence = form == "said" or (form == "colon" and not (label.starts_line and label.name.isascii()))
    return is_in_sentence and (len(word) >= 15 or bool(_CLAUSE_ENDS.match(text, value.end) and not is_camel_case))
