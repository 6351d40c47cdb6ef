"""Recognises words such as "yes" or "thanks", which are no instruction. Chat asks what they are meant for."""

import re
import unicodedata

ENGLISH_OPENERS = "y|yes|yeah|yep|yup|ya|sure|ok|okay|kk?|fine|n|no|nope|nah|don'?t|never|allow|approve|deny|reject"
CHINESE_OPENERS = "好的|好|是的|是|对|行|可以|同意|允许|批准|确认|不可以|不行|不要|不用|不|否|别|拒绝|嗯|哦"
# A message made of these alone names no work.
CONTENTLESS = re.compile(
    f"{ENGLISH_OPENERS}|go|ahead|on|do|not|it|that|this|them|all|both|either|neither|now|yet|please|pls|thanks?|thx|ty"
    "|you|good|great|nice|cool|right|alright|correct|looks|sounds|lgtm|agreed?|confirm|confirmed|accept|approved"
    "|allowed|denied|stop|cancel|abort|drop|keep|skip|leave|forget|continue|proceed|carry|wait|hold|mind|nevermind"
    r"|got|done|again|try|retry|\d+"
    f"|(?:{CHINESE_OPENERS}|没问题|继续|取消|算了|停止|停|收到|知道|谢谢|删掉|等|[吧了啊呀的])++"
)
OPENER = re.compile(f"{ENGLISH_OPENERS}|{CHINESE_OPENERS}")
# WeChat sends its own emoticons as their names in brackets.
EMOTICON = re.compile(r"\[\w{1,12}\]")
WORD = re.compile(r"[^\W_]+(?:'[^\W_]+)?")
# The "no" of "no, use staging", and not that of "no test passes".
SET_APART = re.compile(r"\W*[\w']+\s*[,.!:;。、–—]")
MARKERS = re.compile(r"(?:\d{1,2}|[A-Z])(?:[\s,、]+(?:\d{1,2}|[A-Z]))*")


def markers_in(text: str) -> list[str]:
    """The numbers or letters of a text such as "2" or "a, c", and none of any other text."""
    plain = unicodedata.normalize("NFKC", text).strip().upper()
    return WORD.findall(plain) if MARKERS.fullmatch(plain) else []


def is_contentless(text: str) -> bool:
    """Such as "ok", "drop it", "2" or a thumb, or a sentence that sets out from a yes or a no."""
    plain = EMOTICON.sub(" ", unicodedata.normalize("NFKC", text)).replace("’", "'").casefold()
    words = WORD.findall(plain)
    if all(map(CONTENTLESS.fullmatch, words)):
        return True
    opens_apart = OPENER.fullmatch(words[0]) and SET_APART.match(plain)
    return words[0] == "yes" or bool(opens_apart)
