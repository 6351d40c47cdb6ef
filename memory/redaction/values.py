"""Reads the value that follows a label, and tells a secret from code, a placeholder or ordinary words."""

import re
from typing import NamedTuple

from memory.redaction.names import word_set
from memory.redaction.spans import MARK

# A value is judged by this much of its start. The rest is read only if it is a secret.
MAX_JUDGED_CHARS = 120
HAN = "\u3400-\u9fff"
_FULL_WIDTH = "\uff10-\uff19\uff21-\uff3a\uff41-\uff5a"
_CLOSERS = {'"': '"', "'": "'", "`": "`", "“": "”", "‘": "’", "「": "」", "『": "』", "【": "】", "＂": "＂"}
_OPENER = re.compile(rf"(?:[bruN](?=[\"']))?(\\{{0,3}})(\"\"\"|'''|[{''.join(_CLOSERS)}])")
# In `input("Password: ")`, the quote after the label ends a string.
_AFTER_A_STRING = re.compile(r"[\s),;\]}>]|\.\w+\(|\+ ?\w+ ?[+),]|\Z")
# A password may hold the signs that elsewhere end a command or a setting. They end it only where one follows.
_BARE = re.compile(
    r"(?:[^\s\"'`\\;&|,<$\u2014-\u2027\u2e80-\U0010ffff]"
    rf"|[{_FULL_WIDTH}]|[\"'！＠＃＄％＆＊](?=[A-Za-z0-9])|\\(?![nr\"'\s])|<(?![/(]|br)|\$(?![({{])"
    r"|[;&|,](?![\s;&|\"'\\]|\Z|[A-Za-z_][\w.-]{0,30}(?: \w{1,20}){0,2}=|(?<=[;|])[a-z./]{1,30} \S"
    r"|(?<=;)[a-z./]{1,30}\Z|(?:ba|z)?sh\b)"
    r")++"
)
_SUBSTITUTION = re.compile(r"\$[({]|`")
_MASK = re.compile(r"\*+(?!\w)|" + re.escape(MARK[:-1]))
# Variables and templates, references to a vault, and placeholders in examples.
_STANDS_FOR_ONE = re.compile(
    r"\\?\$(?:[({]|[A-Za-z_][\w:]*+(?:\Z|[/.\[:-])|\d\Z|(?-i:[A-Z_]{3}))|[#%]?\{(?:[{%]|[\w.:!\[\]'\"()-]*+(?:\}|\Z))"
    r"|%(?:[sdrv](?:\W|\Z)|\(|\w+%)|<[^<>]*+(?:>|\Z)|\[[A-Za-z _-]++\]?\Z|@\w+@\Z|\.[*+]"
    r"|!(?:vault|secret|ref|env)\b|ENC[(\[]"
    r"|(?:[\w-]{0,12}?(?:x{3,}|\.{3}|…|•+))[x.…•-]*+\Z|[\W_]*+\Z|(?:env|file|vault|op|arn|secret|ssm):"
    r"|(?:your|insert|enter|replace)[_ -]?[a-z_ -]*+\Z|[a-z_ -]+[_ -]here\Z|(?:redacted|placeholder|todo|tbd)\Z",
    re.IGNORECASE,
)
_PLACE = re.compile(r"(?:~|\.{0,2})/[\w.-]|[A-Za-z]:\\|\w+://|[\w./-]+\.(?:txt|json|pem|key|ya?ml|env|py|js|toml|md)\Z")
# A call or a subscript, a dotted name, a bracket, a pointer or a symbol, and a union of types.
_CODE = re.compile(
    r"[*&@!(\[{:]{0,2}[A-Za-z_][A-Za-z_]*+\d{0,3}[A-Za-z_]*+(?:(?:\??\.|::|->)[A-Za-z_]\w*+)*+!?[(\[<]"
    r"|[*&]?[A-Za-z_]++(?:(?:\??\.|::|->)[A-Za-z_]++)++!?\Z|[()\[\]{}]|[*&:][A-Za-z_]++\Z|[A-Za-z]+\|[A-Za-z|]+\Z"
)
_ATTRIBUTE = re.compile(r"(?:self|this)\..*|[a-z_]\w*+\.[\w.]*(?i:auth|key|token|secret|password|credentials)\d?")
_CLASS = re.compile(r"[\w.]*?(?:Private|Public)Key(?:Types)?\b")
_HEADER = re.compile(r"(?:[A-Z][a-z]*+-)++[A-Z][a-z]++")
_VARIABLE = re.compile(r"[A-Z][A-Z0-9]*+(?:_[A-Z0-9]++)++")
_RANDOM_RUN = re.compile(r"[A-Za-z0-9+/]{12,}|(?:[0-9a-f]{4,}-){4}[0-9a-f]{12}")
_TURNS = re.compile(r"[A-Za-z]\d|\d[A-Za-z]")
# Words that hold digits: `sha256`, `8-character`, `base64-encoded`, `v1.2`, a date.
_TERM = re.compile(
    r"(?:(?:sha|md|aes|rsa|utf|base|u?int|[iuf]|pbkdf|argon|oauth|[hre]s|ed|x|rfc|pep|iso|pkcs|tls|https?|ipv|win"
    r"|python|py|bytes|latin)[-#/]?\d{1,5}(?:i?d)?|\d{1,4}[+-]?(?:bits?|bytes?|digits?|char\w*|days?|hours?|[smhdk]))"
    r"(?:[-/_][a-z]+\d{0,3})*|0x[0-9a-f]{1,4}|#[0-9a-f]{6}|v?\d+(?:\.\d+)+|\d{1,3}(?:-\d{1,3}|\+|%)|\d{4}-\d\d-\d\d\S*",
    re.IGNORECASE,
)
_ENDS_AS_A_WORD = re.compile(
    r"[a-z-]{2,11}(?:ed|ing|ly|[ai]ble|ive|ous|ful|less|al|[ae]nt|ic|[ao]ry|[ts]ion|ity|[ae]nce|ness)s?", re.IGNORECASE
)
_WORDS = word_set("""
    a an the this that these those it its my your our their his her any some all each both either other another
    same and or but if then else when while where which what how why as at by for from in into of on to with without
    is are was were be been not no yes now here there too very also only just still never always again must should
    can cannot may will do does has have use see set unset get let new old please enter type none null nil true false
    undefined nan str string bytes int integer bool boolean text char varchar number object dict list callable void
    await lambda function value values val data input arg args argument arguments option options flag parameter param
    field key name user username default empty blank wrong right correct incorrect valid invalid bad good ok okay fine
    weak strong short long safe unsafe secure insecure secret private public hidden known unknown given sent kept
    lost gone stale fresh ready unique random simple easy hard clear plain plaintext cleartext hash bcrypt scrypt
    off read shown found taken chosen written stolen broken forgotten below above elsewhere everywhere later twice
    enough mine yours ours error failure success mismatch change reset prompt ask auto manual env file stdin vault
    keyring keychain include omit inherit write admin-only mandatory case-sensitive n/a something anything nothing
    whatever case sensitive one two due over out up down back done okay bearer basic digest oauth jwt worse better
""")
_LABEL = re.compile(r"pass(?:w|phrase)|pwd|secret|token|(?<![a-z])key|(?-i:Key)|apikey|credential", re.IGNORECASE)
_LABEL_ALONE = re.compile(r"_*(?:pass(?:w(?:or)?d|phrase)?|pwd?|token|(?:api)?key)s?\d?", re.IGNORECASE)


class Value(NamedTuple):
    start: int
    text: str
    quote: str

    @property
    def end(self) -> int:
        return self.start + len(self.text)


def read(text: str, position: int, *, whole: bool = False) -> Value | None:
    """What the shell would run, as in `"$(command)"`, is no part of a value."""
    limit = len(text) if whole else position + MAX_JUDGED_CHARS
    if not (opener := _OPENER.match(text, position)):
        bare = _BARE.match(text, position, limit)
        return Value(position, _without_punctuation(bare[0]), "") if bare else None
    escape, quote = opener.groups()
    if _AFTER_A_STRING.match(text, start := opener.end(), opener.end() + 40):
        return None
    closer = re.escape(escape + _CLOSERS.get(quote, quote))
    inside = re.compile(rf"(?:(?!{closer})(?:\\.|[^\r\n]))*+").match(text, start, limit)
    value = inside[0] if inside else ""
    return Value(start, value if quote != '"' else _SUBSTITUTION.split(value, maxsplit=1)[0].rstrip(), quote)


def _without_punctuation(word: str) -> str:
    """That of the sentence or the call around it."""
    trimmed = word.rstrip(".,;:)]}>")
    has_its_own = word[len(trimmed) :][:1] == ")" and "(" in trimmed
    return word[: len(trimmed) + has_its_own]


def is_literal(value: str) -> bool:
    """Not a mask, a placeholder or a variable."""
    return not (_MASK.match(value) or _STANDS_FOR_ONE.match(value) or _LABEL_ALONE.fullmatch(value))


def names_another(value: str) -> bool:
    """A file, a URL, a header or an environment variable, where the secret may be."""
    is_name = (_VARIABLE.fullmatch(value) or _HEADER.fullmatch(value)) and is_about(value)
    return bool(is_name or (_PLACE.match(value) and not is_random(value)))


def is_code(value: str) -> bool:
    return bool(_CODE.match(value)) or is_attribute(value)


def is_attribute(value: str) -> bool:
    """Or a class of keys. Both may hold digits, which otherwise speak for a secret."""
    return bool(_ATTRIBUTE.fullmatch(value) or _CLASS.match(value))


def is_about(value: str) -> bool:
    """It speaks of a secret, as `new_password` and "Enter your password" do."""
    return bool(_LABEL.search(value))


def is_word(value: str) -> bool:
    """A word that is commonly said of a secret, and so is hardly one."""
    return is_common_word(value) or bool(_ENDS_AS_A_WORD.fullmatch(value) or _TERM.fullmatch(value))


def is_common_word(value: str) -> bool:
    return value.lower().strip(".,:;!?()*_") in _WORDS


def is_mixed(value: str) -> bool:
    """Letters with digits, as in no word."""
    has_both = any(map(str.isdigit, value)) and any(map(str.isalpha, value))
    return has_both and len(value) >= 6 and is_literal(value) and not _TERM.fullmatch(value)


def is_random(value: str) -> bool:
    runs = _RANDOM_RUN.findall(value[:MAX_JUDGED_CHARS])
    return len(value) >= 16 and any(len(_TURNS.findall(run)) >= 3 for run in runs) and is_literal(value)


def is_credential(value: str) -> bool:
    """For a place that holds nothing else, unless it is being talked about."""
    is_talk = is_word(value) or (not any(map(str.isdigit, value)) and (is_about(value) or len(value) < 8))
    return is_literal(value) and not is_talk
