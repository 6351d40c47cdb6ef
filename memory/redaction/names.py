"""How strongly a name, such as `DB_PASS` or `nextPageToken`, says that its value is a secret."""

import re
from enum import IntEnum
from functools import lru_cache


class Strength(IntEnum):
    NONE = 0
    FAINT = 1
    """It has other meanings, as `key` has: only a long and random value counts."""
    WEAK = 2
    """A value with letters and digits counts."""
    STRONG = 3
    """Any value counts that is not code, a placeholder or ordinary words."""


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


CHINESE = (
    "密码|密碼|口令|密钥|密鑰|秘钥|密匙|金钥|金鑰|私钥|私鑰|令牌|權杖|授权码|授權碼|提取码|验证码|驗證碼|凭证|凭据"
)
# Every name that has any strength holds one of these.
STEMS = rf"pass|pw|secret|token|key|auth|cred|psk|pin|sess|{CHINESE}"

_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_PASSWORD = re.compile(
    r".*(?:passw(?:or)?d|passwort|passphrase|passcode|secret)|psk|requirepass|masterauth|rootpw|bindpw"
    r"|(?:db|ssh|store|key|admin|root|user|smtp|mail|ftp|sql|pg|redis|wifi)(?:pass|pwd?)"
)
_SHORT_PASSWORD = frozenset(("pass", "pwd", "pw"))
_KEY = re.compile(
    r"(?:api|app|access|secret|private|auth|account|client|master|signing|encryption|license|licence|subscription"
    r"|shared|preshared|hmac|admin|service|consumer|deploy|webhook|aes|wifi)key"
    r"|(?:api|app|access|auth|bearer|bot|refresh|private|session|security|oauth|personal|admin|deploy)token"
)
_WEAK = re.compile(r".*token|auth|authorization|credentials?|creds|pin|pincode|sessionid|(?:php|j)sess(?:ion)?id")
# Before the label, these make it a switch, a count or a word of another trade: `max_token`, `first_pass`.
_OTHER_BEFORE = word_set("""
    no ask use has is need needs require requires show hide skip allow enable disable max min num count total
    first second third last next prev single multi two one each per render compiler low high band page continuation
    bos eos pad unk sep cls mask start end stop public pub primary foreign sort cache partition idempotency routing
    gpio led button data clock cs
""")
# After it, these make the value a fact about the secret: `password_file`, `TOKEN_TTL`.
_OTHER_AFTER = word_set("""
    file files path dir url uri endpoint name names id ids env var ref arn type kind length len size min max ttl
    expiry expires expiration timeout lifetime age count limit budget usage field header prefix suffix policy
    required enabled method algorithm alg command cmd prompt label hint error regex pattern re format version stdin
    rate at ms s seconds days reset manager store provider hasher encoder class fingerprint checksum encryption
""")
_SAME_AFTER = frozenset(("value", "base", "b", "hex", "plain", "plaintext", "text", "data", "confirmation"))


@lru_cache(maxsize=4096)
def strength_of(name: str) -> Strength:
    words = [word.lower() for word in _WORDS.findall(name)]
    while words[1:] and words[-1] in _SAME_AFTER:
        words.pop()
    if strength := _of_ending(words, name.isupper()):
        return strength
    # `PASSWORD_PROD`, `api_key_2024_old`
    for end in range(len(words) - 1, max(len(words) - 3, 0), -1):
        if words[end] in _OTHER_AFTER:
            break
        if (strength := _of_ending(words[:end], name.isupper())) > Strength.FAINT:
            return Strength(strength - 1)
    return Strength.NONE


def _of_ending(words: list[str], is_variable: bool) -> Strength:
    before, last = ["", "", *words][-2:]
    if before in _OTHER_BEFORE:
        return Strength.NONE
    if _PASSWORD.fullmatch(last) or _KEY.fullmatch(last) or _KEY.fullmatch(before + last):
        return Strength.STRONG
    if last in _SHORT_PASSWORD:
        return Strength.STRONG if before or is_variable or last == "pwd" else Strength.WEAK
    if before + last in ("password", "passphrase"):
        return Strength.STRONG
    if _WEAK.fullmatch(last) or before + last in ("sessionid", "pincode"):
        return Strength.WEAK
    return Strength.FAINT if last in ("key", "keys", "secrets", "session") else Strength.NONE
