"""Secrets that are known by their own form, or by their place in a URL, a header or a file's line."""

import re
from collections.abc import Iterator

from memory.redaction import values
from memory.redaction.spans import Span

KEY = re.compile(
    r"(?<![A-Za-z0-9_-])(?:"
    r"(?:sk|rk)[-_](?=[\w-]{0,40}\d)[\w-]{20,}"  # OpenAI, Anthropic, Stripe and their like
    r"|gh[pousr]_\w{30,}|github_pat_\w{30,}|gl(?:pat|rt|dt|ptt)-[\w-]{20,}"
    r"|xox[abeprs]-[\w-]{10,}|xapp-[\w-]{10,}"
    r"|(?:AKIA|ASIA)[A-Z0-9]{16}\b|LTAI[A-Za-z0-9]{12,20}\b|AKID[A-Za-z0-9]{32}\b"  # AWS, Alibaba, Tencent
    r"|AIza[\w-]{35}|GOCSPX-[\w-]{20,}|ya29\.[\w-]{30,}"
    r"|(?:hf|npm|whsec|gsk|r8|sbp|lin_api|ntn|shp(?:at|ss|ca)|do[opr]_v1)_[A-Za-z0-9+/=]{30,}"
    r"|(?:xai|pplx|nvapi|tvly|tskey|PMAK)-(?=[\w-]{0,40}\d)[\w-]{30,}|dckr_pat_[\w-]{20,}|dapi[0-9a-f]{32}\b"
    r"|hv[sb]\.[\w-]{24,}|SG\.[\w-]{22}\.[\w-]{43}|ATATT3[\w=-]{50,}"
    r"|pypi-[\w-]{50,}|AGE-SECRET-KEY-1\w{50,}"
    r"|(?:bot)?\d{8,10}:AA[\w-]{30,}"  # Telegram
    r"|eyJ[\w-]{8,}+\.eyJ[\w-]{8,}+\.[\w-]*"  # JSON Web Token
    r"|(?:sk-(?:ant|proj)-|gh[pousr]_|github_pat_|glpat-)(?=[\w-]{0,40}\d)[\w-]{8,}\Z"  # in a text that was cut
    r")",
    re.ASCII,
)
# A header that no key follows is only being talked about.
_KEY_FILE = re.compile(
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----(?=(?:[^-]|-(?!----)){0,200}?[A-Za-z0-9+/]{14})"
    r"((?:[^-]|-(?!----))++)"
)
_WEBHOOK_URL = re.compile(
    r"(?:hooks\.slack\.com/(?:services|workflows)|discord(?:app)?\.com/api/webhooks|/open-apis/bot/v2/hook)"
    r"/([\w/-]{20,})",
    re.ASCII,
)
_USER = r"[^\s:/\"'<>]{0,100}+"
_SCHEME = r"(?:basic|bearer|token|bot|api-?key|key|ssws|splunk|negotiate|ntlm|oauth|jwt|dpop|[a-z]{2,20}[-_]?key)"
_CREDENTIAL = r"[\w.~+/=:|%-]"

# Each has one group, the secret, and is tried only on a text that holds its hint. The password of a URL may have
# an @ of its own; the digits in `host:8080/a@b` are a port.
_PLACES = [
    (hint, re.compile(pattern, re.ASCII | re.IGNORECASE | re.MULTILINE), is_secret)
    for hint, pattern, is_secret in (
        ("://", rf"://{_USER}:(?!\d{{1,5}}[/?#,])([^\s/\"'<>]{{1,200}})@(?=[\w\[/${{<]|$)", values.is_literal),
        ("://", rf"://{_USER}:(?!\d{{1,5}}[/?#,])([^\s@:\"'<>]{{1,60}})@[\w.-]+", values.is_mixed),
        ("://", r"://([\w-]{20,200}+)(?::x-oauth-basic|:)?@", values.is_random),
        ("@tcp(", r"\w:([^\s:\"']{1,100})@tcp\(", values.is_literal),  # Go's MySQL driver
        ("jdbc:oracle", r"jdbc:oracle:\w{1,10}:\w{1,40}/([^\s@]{1,100})@", values.is_literal),
        (":5432:", r"^[\w.*-]{1,100}:5432:[\w*-]{1,63}:[\w*-]{1,63}:(\S{1,200})\r?$", values.is_literal),  # .pgpass
        (
            "authorization",
            rf"authorization[\\\"'\]]{{0,4}} ?(?:[:=,]|=>) ?[\\\"']{{0,4}}{_SCHEME} +({_CREDENTIAL}{{4,}}+)",
            values.is_credential,
        ),
        ("authorization", r"\b(?:response|signature)=\"?([\w%+/=-]{16,}+)", values.is_random),
        ("curl", r" (?:-u|--user) [\"']?([\w-]{16,200}+):(?![^\s\"'])", values.is_random),  # a key as the user
        ("securestring", r"convertto-securestring (?:-string )?[\"']([^\"'\n]{1,200})[\"']", values.is_literal),
        ("set password", r"set password for \S{1,200} ?= ?(?:password\()?'([^'\n]{1,200})'", values.is_literal),
        (">", r"> auth (?:\w{1,40} )?(\S{1,200})\r?$", values.is_mixed),  # at the prompt of Redis
        (
            "/",
            r"(?:login|account|账号|帐号|账户) ?(?:[:：]|is|是) ?[\w.@-]{1,60} ?/ ?([!#-&*-.0-_a-~]{6,60}+)(?!/)",
            values.is_mixed,
        ),
        ("bearer ", rf"\bbearer ({_CREDENTIAL}{{12,}}+)", values.is_mixed),
        ("sig", r"[?&](?:sig|signature|x-(?:amz|goog)-signature)=([\w%+/=-]{16,}+)", values.is_mixed),
        (
            "auth",
            r"auth(?: ?= ?)?\((?:\w{1,10}=)?([\"'])[^\"'\n]{0,100}\1, ?[\"']([^\"'\n]{1,200})[\"']\)",
            values.is_literal,
        ),
        ("gin(", r"(?:login|wifi\.begin)\([^,()\n]{1,100}, ?[\"']([^\"'\n]{1,200})[\"']\)", values.is_literal),
        (
            "identified ",
            r"(?:(?-i:IDENTIFIED)|(?:['`\"]|\buser \S{1,80}) identified) (?:with \w{1,40} )?by (?:password )?"
            r"[\"']([^\"'\n]{1,200})[\"']",
            values.is_literal,
        ),
        ("identified by ", r"identified by (\w{6,100})(?=;| account| default|$)", values.is_mixed),
        (
            "machine ",
            r"\bmachine \S{1,200}\s{1,20}login \S{1,200}\s{1,20}password (\S{1,200})",
            values.is_literal,
        ),
        ("default", r"^default\s{1,20}login \S{1,200}\s{1,20}password (\S{1,200})", values.is_literal),  # .netrc
        (
            " password",
            r"(?<![^\s\"'`])([!#-&*-_a-~]{6,60}+)[\"'`]? [ai]s (?:the|my|your|its) (?:\w{1,20} )?password",
            values.is_mixed,
        ),
    )
]
_COOKIES = re.compile(
    r"(?:cookie[\\\"']{0,4} ?[:=] ?|(?:--cookie|\s-b)[ =])[\\\"']{0,4}((?:[\w.-]{1,100}+=[^\s;\"'\\]*+(?:; ?)?)++)",
    re.ASCII | re.IGNORECASE,
)
_COOKIE = re.compile(r"([\w.-]++)=([^\s;]*+)", re.ASCII)
_SIGN_IN_COOKIE = re.compile("sess|sid|auth|token|jwt|login|remember", re.IGNORECASE)


def find(text: str) -> Iterator[Span]:
    lowered = text.lower()
    yield from (Span(*found.span()) for found in KEY.finditer(text))
    for pattern in (_KEY_FILE, _WEBHOOK_URL):
        yield from (Span(*found.span(1)) for found in pattern.finditer(text))
    for hint, pattern, is_secret in _PLACES:
        for found in pattern.finditer(text) if hint in lowered else ():
            if is_secret(found[pattern.groups]):
                yield Span(*found.span(pattern.groups))
    if "cookie" in lowered or " -b " in lowered:
        yield from _cookies(text)


def _cookies(text: str) -> Iterator[Span]:
    for header in _COOKIES.finditer(text):
        for cookie in _COOKIE.finditer(text, *header.span(1)):
            name, value = cookie.groups()
            if values.is_random(value) or (_SIGN_IN_COOKIE.search(name) and values.is_credential(value)):
                yield Span(*cookie.span(2))
