"""Passwords that common programs take by a short option or by position, where no label says what they are."""

import re
from collections.abc import Iterator
from itertools import pairwise

from memory.redaction import values
from memory.redaction.spans import Span

MAX_COMMAND_CHARS = 4000
_USER = r"[\"']?[^\s:%\"']{0,100}"
_THEN = r"(?: {1,9}|=)"
_WORD = r"[^\s-]\S{0,100} {1,9}"
_MYSQL = "mysql mysqldump mysqladmin mysqlimport mysqlcheck mysqlshow mysqlpump mysqlbinlog mysqlsh mariadb"
_MONGO = "mongo mongosh mongodump mongorestore mongoexport mongoimport"
_LDAP = "ldapsearch ldapadd ldapmodify ldapdelete ldapwhoami ldappasswd"

# For each group of programs, what stands in front of the secret among their arguments.
_BEFORE_THE_SECRET = {
    f"{_MYSQL} mariadb-dump mariadb-admin 7z 7za 7zz rar unrar": r" -h?p(?=\S)",  # after a space comes a database
    f"{_MONGO} twine cqlsh cypher-shell useradd usermod rabbitmqadmin nxc crackmapexec evil-winrm": r" -p {0,9}",
    "sshpass": r"^ {1,9}-p {0,9}",  # a later one is the port of ssh
    "docker podman nerdctl buildah skopeo helm oras az oc cf": r"^(?: registry| acr)? login\b.{0,300}? -p[ =]{0,9}",
    "curl": rf" (?:-[a-zA-Z]{{0,5}}[uU] {{0,9}}|--(?:proxy-)?user{_THEN}){_USER}:|--oauth2-bearer{_THEN}",
    "http https xh": rf" (?:-a|--auth){_THEN}{_USER}:",
    "etcdctl": rf" --user{_THEN}{_USER}:",
    "lftp": r" -u [^\s,]{1,100},",
    "smbclient rpcclient": rf" (?:-U {{0,9}}|--user{_THEN}){_USER}%",
    "redis-cli valkey-cli keydb-cli": r" (?:-a|(?i:auth)) {1,9}",
    "mosquitto_pub mosquitto_sub mosquitto_rr mqttx sqlcmd bcp isql ipmitool zip unzip": r" -P {0,9}",
    _LDAP: r" -w {0,9}",
    "ssh-keygen": r" -[NP] {1,9}",
    "openssl": r" -k {1,9}",
    "security": r"-password\b(?:(?!-password).){0,300}? -w {1,9}|unlock-keychain -p {1,9}",
    "sqlplus expdp impdp rman": r" \w{1,40}/",
    "htpasswd": rf"^ {{1,9}}-\w{{0,5}}n\w{{0,5}} {_WORD}|^ {{1,9}}-\w{{0,5}}b\w{{0,5}} {_WORD}{_WORD}",
    "mosquitto_passwd": rf" -b (?:-c )?{_WORD}{_WORD}",
    "rabbitmqctl": rf" (?:add_user|change_password) {_WORD}",
    "wpa_passphrase": rf"^ {{1,9}}(?:\"[^\"]{{1,40}}\" |{_WORD})",
    "xfreerdp wfreerdp": r" /p:",
    "cmdkey schtasks": r" /(?:pass:|[rR]?[pP] )",
    "nmcli": r" (?:password|wifi-sec\.psk) {1,9}",
    "mysqladmin": r" password {1,9}",
    "net": rf"^ user {_WORD}(?!/)|^ use .{{0,200}}? /user:{_WORD}(?!/)",
    "vault": r"^ login {1,9}(?![\w-]{1,40}=)",
    "gh": r" secret set \w{1,100} (?:-b|--body)[ =]",
}
_RULES: dict[str, list[re.Pattern[str]]] = {}
for _programs, _pattern in _BEFORE_THE_SECRET.items():
    for _program in _programs.split():
        _RULES.setdefault(_program, []).append(re.compile(_pattern, re.ASCII))

_PROGRAM = re.compile(r"(?<![\w.-])([a-z7][\w-]{1,20}+)(?:\.exe)?(?= )", re.ASCII)
_ARGUMENTS = re.compile(r"(?:\\\r?\n|(?! (?:&&|\|\|?) |; )[^\n])*+")
_PIPED_IN = re.compile(
    r"(?:echo|printf) (?:-n |[\"']%s(?:\\n)?[\"'] )?(?=[^|\n]{1,200}\| ?(?:sudo )?"
    r"(?:(chpasswd)|sudo -S|passwd --stdin|kinit|[^|\n]{0,200}--(?:password-stdin|with-token)))"
)
_ANY_PLACE = re.compile(r"(?<![\w-])pass:(?=\S)")  # OpenSSL's `-passin pass:SECRET`


def find(text: str) -> Iterator[Span]:
    named = [found for found in _PROGRAM.finditer(text) if found[1] in _RULES]
    for program in {found[1] for found in named}:
        # Each stretch is read once for a program, however often the text names it.
        starts = [found.end() for found in named if found[1] == program]
        for start, following in pairwise([*starts, len(text)]):
            yield from _in_arguments(text, program, start, min(following, start + MAX_COMMAND_CHARS))
    for found in _PIPED_IN.finditer(text) if "|" in text else ():
        if span := _secret_at(text, found.end()):
            after_user = text.find(":", *span) + 1 if found[1] else 0
            if values.is_literal(text[after_user or span.start : span.end]):
                yield Span(after_user or span.start, span.end)
    for found in _ANY_PLACE.finditer(text) if "openssl" in text else ():
        yield from filter(None, [_secret_at(text, found.end())])


def in_command(line: str, program: str) -> Iterator[Span]:
    """Only by the rules of the program that the line starts with."""
    return _in_arguments(line, program, len(program), len(line))


def _in_arguments(text: str, program: str, start: int, limit: int) -> Iterator[Span]:
    arguments = _ARGUMENTS.match(text, start, limit)
    for rule in _RULES.get(program, ()):
        for found in rule.finditer(arguments[0] if arguments else ""):
            quote = next((sign for sign in "\"'" if found[0].count(sign) % 2), "")
            if span := _secret_at(text, start + found.end(), quote):
                at = text.rfind("@", *span) if found[0].endswith("/") else -1  # `user/password@database`
                if at < 0 or values.is_literal(text[span.start : at]):
                    yield Span(span.start, span.end if at < 0 else at)


def _secret_at(text: str, position: int, open_quote: str = "") -> Span | None:
    value = values.read(text, position)
    if not value or value.quote == "`" or not values.is_literal(value.text):
        return None
    is_template = value.text.isupper() and values.is_about(value.text) and not values.is_mixed(value.text)
    is_talk = text[position - 1] == " " and not value.quote and values.is_common_word(value.text)
    if is_template or value.text.startswith("-") or (is_talk and value.text != "secret"):
        return None
    closed_at = text.find(open_quote, position, position + values.MAX_JUDGED_CHARS) if open_quote else -1
    if closed_at > value.end and "$" not in text[value.end : closed_at]:
        return Span(position, closed_at)
    return Span(value.start, (values.read(text, position, whole=True) or value).end)
