"""What the built-in roles know of English and Chinese: which words of a question count, and what it asks for."""

import re
import unicodedata
from itertools import pairwise

from memory.stop_words import FILLER, GRAMMAR

MAX_WORDS = 48
HAN = "\u3400-\u9fff"

# Words that frame a question, and verbs for which a text has many others. A text may well answer without them.
_LIGHT_WORDS = """
according actually allow amount apply arrive available become begin belong big bring buy call carry cause change charge
choose come contain cost create current currently date day decide default describe due end exactly exist expect far fast
find finish follow frequently get give go handle happen heavy help high hold hot include involve keep kind know large
last later lead leave let like limit list listen live locate location long look make manage max maximum mean meet
mention move name need new now number occur offer often old one open own pay people per person place plan prefer provide
put reach receive require responsible retain run say schedule see send serve set show size sort spend start stay stop
store support suppose take talk tall thing time try turn type use usually value wait want way work write year
"""
_IRREGULAR_VERBS = """
begin:began,begun break:broke,broken bring:brought build:built buy:bought catch:caught choose:chose,chosen come:came
draw:drew,drawn drive:drove,driven eat:ate,eaten fall:fell,fallen feed:fed find:found fly:flew,flown freeze:froze,frozen
get:got,gotten give:gave,given go:went,gone,goes grow:grew,grown hide:hid,hidden hold:held keep:kept know:knew,known
lead:led lose:lost make:made mean:meant meet:met pay:paid run:ran say:said see:saw,seen sell:sold send:sent show:shown
sing:sang,sung speak:spoke,spoken spend:spent take:took,taken teach:taught tell:told think:thought win:won
write:wrote,written
"""
EMPTY = frozenset((GRAMMAR + FILLER).split())
_LIGHT = frozenset(_LIGHT_WORDS.split())
_BASE_FORM = {
    form: base for base, forms in (verb.split(":") for verb in _IRREGULAR_VERBS.split()) for form in forms.split(",")
}
# Mostly question words. It lacks the 请 of other lists, since it is cut out of words such as 申请 too.
_EMPTY_CHINESE = re.compile(
    "请问|什么时候|什么时间|多长时间|为什么|是不是|有没有|怎么样|怎么办|什么|怎么|怎样|如何|多少|多久|多长|多大|哪里|哪儿"
    "|哪个|哪些|哪一?[天年种位家]|何时|是否|几[点个天次号岁]?|可以|能够|应该|需要|我们|你们|一个|一下|这个|那个"
    "|[的了吗呢吧啊是在有和与或我你他她它谁哪把被由从给该]"
)
_RUN = re.compile(rf"[{HAN}]+|[^\W_{HAN}]+")
_HUMP = re.compile(r"(?<=[a-z]{2})(?=[A-Z][a-z])")
_WRAP_IN_CHINESE = re.compile(rf"(?<=[{HAN}])[ \t]*\n\s*(?=[{HAN}])")

_NUMBER = (
    r"\d+|\b(?:zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen|twenty|thirty|forty|fifty"
    r"|sixty|seventy|eighty|ninety|hundred|thousand|million|dozen|half|once|twice|every|each|free|unlimited|forever"
    r"|(?:hour|dai|night|week|month|quarter|year|annual)ly|an? (?:second|minute|hour|day|week|month|year))\b"
    r"|[零一二两三四五六七八九十百千万半每]"
)
_TIME = (
    rf"{_NUMBER}|\b(?:(?:mon|tues|wednes|thurs|fri|satur|sun|week|to|yester)days?|january|february|march|april|may|june"
    r"|july|august|september|october|november|december|tomorrow|noon|midnight|morning|evening|night|weekend|spring"
    r"|summer|autumn|winter|last|next|after|before|when|until|if|during)\b|[周月日年时后前春夏秋冬]"
)
# What a question asks for, what an answer of that kind holds, and how much of its score one without it keeps.
EXPECTATIONS = (
    (
        re.compile(
            r"\bhow (?:many|much|long|often|old|big|large|far|fast|high|tall|heavy|hot)\b"
            r"|\b(?:what|which)(?: \w+)? (?:port|version|year|temperature|percentage|size|number)\b"
            r"|多少|多久|多长|多大|几(?!乎)",
            re.I,
        ),
        re.compile(_NUMBER, re.I),
        0.55,
    ),
    (
        re.compile(r"^\W*when\b|\b(?:what|which) (?:time|day|date|month)\b|时候|何时|哪一?[天年]", re.I),
        re.compile(_TIME, re.I),
        0.7,
    ),
    (re.compile(r"^\W*who\b", re.I), re.compile(r"\b[A-Z][a-z]+|@\w+|\bteam\b"), 0.8),
)


def words(text: str) -> list[str]:
    """As an index holds them. Chinese gives each character and each pair."""
    found: list[str] = []
    for run in _RUN.findall(unicodedata.normalize("NFKC", _WRAP_IN_CHINESE.sub("", text))):
        if is_chinese(run):
            found += (*run, *map("".join, pairwise(run)))
        else:
            found += (_BASE_FORM.get(part, part) for part in _HUMP.sub(" ", run).casefold().split())
    return found


def key_words(question: str) -> list[str]:
    """Those that count, in order and once each. Chinese gives pairs, and a character that stands alone."""
    found: list[str] = []
    for run in re.findall(rf"[{HAN}]+|[^{HAN}]+", _EMPTY_CHINESE.sub(" ", unicodedata.normalize("NFKC", question))):
        if is_chinese(run):
            found += map("".join, pairwise(run)) if len(run) > 1 else [run]
        else:
            found += (word for word in words(run) if word not in EMPTY)
    return list(dict.fromkeys(found))[:MAX_WORDS]


def is_chinese(text: str) -> bool:
    return not text.isascii() and bool(re.search(f"[{HAN}]", text))


def is_light(word: str) -> bool:
    return any(form in _LIGHT for form in (word, *forms_without_ending(word)))


def forms_without_ending(word: str) -> list[str]:
    stem = re.sub(r"(?:ing|ed|es|s)$", "", word)
    return [stem, f"{stem}e", stem[:-1]] if stem != word and len(stem) > 1 else []


def names(text: str) -> list[str]:
    """What may name one thing: a word with a capital or a digit, or Chinese between its empty words."""
    latin = re.findall(r"(?<![A-Za-z0-9])(?:[A-Z][\w-]*(?: [A-Z][\w-]*)*|[a-z]+[_-]?\d[\w-]*)", text, re.ASCII)
    chinese = re.findall(f"[{HAN}]{{2,}}", _EMPTY_CHINESE.sub(" ", text))
    return [name for name in dict.fromkeys(latin + chinese) if key_words(name)]


def one_line(text: str) -> str:
    return " ".join(_WRAP_IN_CHINESE.sub("", text).split())


def all_forms(word: str) -> list[str]:
    return [word, *(form for form, base in _BASE_FORM.items() if base == word)]
