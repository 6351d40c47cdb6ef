"""Reads an agent's Markdown into a tree, from which the page builds its elements. No word of the source is left out."""

import re
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NotRequired

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from typing_extensions import TypedDict

# Past any of these a text is shown as it was typed. The time is the processor's, so a busy machine formats the same.
MAX_CPU_S = 1.0
MAX_TOKENS = 20_000
MAX_BLOCK_DEPTH, MAX_DEPTH = 20, 30
# The parser's time is checked between its steps, and a step can grow with the square of a paragraph's length.
MAX_PARAGRAPH_CHARS = 8000
# What Markdown's own marks are made of. Every other character of the source must be in the tree.
_MARKS = re.compile(r"""[ \t\n#*_~`\[\]()<>|:=+\-\\"'.]+""")
_BETWEEN_CELLS = re.compile(r"(?<!\\)\|")


class Node(TypedDict):
    """`tag` is HTML's name for it, or `source` for a part that is shown as it was typed."""

    tag: str
    children: list["Node | str"]
    label: NotRequired[str]  # an item's number, a code block's language or a link's title
    target: NotRequired[str]
    align: NotRequired[str]


class _TooCostly(Exception):
    pass


class _Parser(MarkdownIt):
    """Without raw HTML, images, link definitions and entities, each of which would then be missing from the text."""

    def __init__(self) -> None:
        super().__init__("gfm-like", {"html": False, "linkify": False, "maxNesting": MAX_BLOCK_DEPTH})
        self.disable(["normalize", "reference", "image", "entity", "inline"])
        self._deadline = time.thread_time() + MAX_CPU_S
        self.block.ruler.before("table", "budget", self._check_block, {"alt": ["paragraph", "blockquote", "list"]})
        self.inline.ruler.before("text", "budget", self._check_inline)

    def _check_block(self, state: StateBlock, *_: object) -> bool:
        return self.check(len(state.tokens))

    def _check_inline(self, _: StateInline, __: bool) -> bool:
        return self.check(0)

    def check(self, tokens: int) -> bool:
        if tokens > MAX_TOKENS or time.thread_time() > self._deadline:
            raise _TooCostly
        return False

    # The page shows each target as it was written, and decides which of them can be followed.
    def validateLink(self, url: str) -> bool:
        return True

    def normalizeLink(self, url: str) -> str:
        return url

    def normalizeLinkText(self, link: str) -> str:
        return link


def parse(source: str) -> list[Node]:
    source = source.replace("\r\n", "\n")
    try:
        return [*_checked_blocks(source)]
    except _TooCostly:
        return [_as_typed(source)]


def _checked_blocks(source: str) -> Iterator[Node]:
    """A parser drops some text without a word, such as a table's spare cells and what is nested too deeply."""
    parser, lines = _Parser(), source.split("\n")
    tokens = parser.parse(source)
    count = len(tokens)
    for token in tokens:
        if token.type == "inline" and len(token.content) <= MAX_PARAGRAPH_CHARS:
            token.children = parser.inline.parse(token.content, parser, {}, [])
            count += len(token.children)
        parser.check(count)
    starts = [(index, token.map[0]) for index, token in enumerate(tokens) if token.level == 0 and token.map]
    if not starts and source.strip(" \t\n"):
        yield _as_typed(source)
    for (first, line), (end, end_line) in zip(starts, [*starts[1:], (len(tokens), len(lines))], strict=False):
        typed, nodes = "\n".join(lines[line if first else 0 : end_line]), _tree(tokens[first:end])
        missing = Counter(_MARKS.sub("", typed)) - Counter("".join(_texts(nodes)))
        is_unread = any(token.type == "inline" and token.content and not token.children for token in tokens[first:end])
        is_whole = not (missing or is_unread or _has_dropped_marks(tokens[first:end], lines))
        yield from (node for node in nodes if not isinstance(node, str)) if is_whole else [_as_typed(typed)]


def _has_dropped_marks(tokens: Sequence[Token], lines: list[str]) -> bool:
    """Where what was dropped may be only punctuation, such as `> ~`, which a count of characters cannot notice."""
    columns = 0
    for token in tokens:
        columns = 0 if token.type == "table_open" else columns + (token.type == "th_open")
        if token.level >= MAX_BLOCK_DEPTH - 1:
            return True
        if token.type == "tr_open" and token.map and columns:
            cells = lines[token.map[0]].lstrip(" \t>").strip().removeprefix("|").removesuffix("|")
            if len(_BETWEEN_CELLS.findall(cells)) >= columns:
                return True
    return False


def _as_typed(text: str) -> Node:
    return {"tag": "source", "children": [text.strip("\n")]}


def _tree(tokens: Sequence[Token]) -> list[Node | str]:
    top: list[Node | str] = []
    path = [top]
    for token in tokens:
        if token.nesting < 0:
            path.pop()
        elif token.nesting > 0:
            if len(path) > MAX_DEPTH:
                raise _TooCostly
            path[-1].append(node := _opened(token))
            path.append(node["children"])
        else:
            path[-1] += _leaves(token)
    return top


def _opened(token: Token) -> Node:
    node: Node = {"tag": token.tag, "children": []}
    if token.tag == "a":
        node["target"] = str(token.attrs["href"])
    if label := token.info if token.tag == "li" else token.attrs.get("title"):
        node["label"] = str(label)
    if style := token.attrs.get("style"):
        node["align"] = str(style).removeprefix("text-align:")
    return node


def _leaves(token: Token) -> list[Node | str]:
    match token.type:
        case "inline":
            return _tree(token.children or [])
        case "fence" | "code_block":
            return [{"tag": "pre", "children": [token.content.removesuffix("\n")], "label": token.info.strip(" \t")}]
        case "code_inline":
            return [{"tag": "code", "children": [token.content]}]
        case "hr":
            return [{"tag": "hr", "children": []}]
        case "softbreak" | "hardbreak":
            return ["\n"]
    return [token.content] if token.content else []


def _texts(nodes: Sequence[Node | str]) -> Iterator[str]:
    for node in nodes:
        if isinstance(node, str):
            yield node
        else:
            yield node.get("label", "") + node.get("target", "")
            yield from _texts(node["children"])
