"""Finds what destroys data in text that is handed to a program: a query, a line of code, a request's body."""

import re
from collections.abc import Iterator, Sequence

from host.desk.risk import verbs
from host.desk.risk.knowledge import KnownTool, known
from host.desk.risk.rating import Rating

MAX_QUERY_FILES = 20

_QUERY_SUBCOMMANDS = frozenset(("execute", "query", "shell", "sql", "pg:psql"))
_STRING_OR_COMMENT = re.compile(
    r"""("[^"]*+")|(?<!\w)'(?:[^'\\]|'')*+'|(?<!\S)--[ \t][^\n]*+|/\*(?![!+])[^*]{0,2000}+\*/"""
)
# With any of these, a string may be run as a statement.
_STRINGS_COUNT = re.compile(r"\|\||\\['!]|\$\w*\$|exec|\b(prepare|concat|format|dblink|program|system|shell)\b", re.I)
_PLAN_ONLY = re.compile(r"\bexplain\s++(query\s++plan\s++)?(delete|update)\b", re.IGNORECASE)
_QUERY_FILE = re.compile(r"(?<![\w.-])[\w.-]{1,100}\.(?:sql|cql)(?!\S)")
_FLAG_BEFORE_QUERY = re.compile(r"\A(--[\w-]+=|-[ceQq](?=\w+ ))")


def in_text(text: str) -> Iterator[Rating]:
    return (Rating("L4", phrase.reason) for phrase in known().phrases if phrase.pattern.search(text))


def in_arguments(tool: KnownTool | None, args: Sequence[str], stdin: str) -> Iterator[Rating]:
    takes_queries = tool is not None and tool.takes == "queries"
    if takes_queries or (tool and tool.subject and _QUERY_SUBCOMMANDS.intersection(args)):
        for file_name in _QUERY_FILE.findall(" ".join((*args, stdin)))[:MAX_QUERY_FILES]:
            yield from verbs.harm_in_name(file_name, KnownTool(subject="migration"))
    if takes_queries:
        for text in (*args, " ".join(arg for arg in args if " " not in arg), stdin):
            yield from in_text(_statements(_FLAG_BEFORE_QUERY.sub("", text)))
    elif not tool or tool.takes != "prose":
        meant = without_prose(args)
        yield from in_text(" ".join(meant) + "\n" + stdin)
        # Where an argument ends, so does its statement.
        yield from in_text(";\n".join(arg for arg in meant if " " in arg))


def without_prose(args: Sequence[str]) -> list[str]:
    """Leaves out titles, messages and the like, which describe things and do nothing."""
    flags = known().vocabulary.prose_flags
    pairs = zip(["", *args], args, strict=False)
    return [arg for previous, arg in pairs if " " not in arg or flags.isdisjoint((previous, arg.partition("=")[0]))]


def _statements(query: str) -> str:
    """Without what a database does not carry out: comments, the contents of strings, a statement to explain."""
    bare = _STRING_OR_COMMENT.sub(lambda found: found[1] or " ", query)
    # A quote that is left over shows that they did not pair up as they seemed to.
    return query if "'" in bare or _STRINGS_COUNT.search(query) else _PLAN_ONLY.sub("explain", bare)
