"""Turns shell text into its simple commands, in order, with tree-sitter's Bash grammar.

The grammar differs from Bash in places: it can run two lines together, and it misses some substitutions. Each known
difference is repaired here or reported in `ParsedScript.unparsed`, and syntax that this module does not know is
never safe.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from host.desk.risk.words import UNKNOWN, SimpleCommand, expand_braces

if TYPE_CHECKING:
    from tree_sitter import Node

# The parser's recovery from errors takes quadratic time, which these bound.
MAX_PARSED_CHARS = 8192
MAX_PARSED_BRACKETS = 512

_BRACKET = re.compile(r"[()\[\]{}|`<]")
_FOREIGN = re.compile("[\0\r\x0b\x0c\ud800-\udfff]")
# The grammar's scanner hands the character after `{` or `{1..` to C's isdigit, where one beyond ASCII can crash it.
_BRACED_NON_ASCII = re.compile(rb"(\{[0-9.]*)([\x80-\xff]+)")
_SUBSTITUTION = re.compile(r"(?<!\\)(?:\\\\)*(?:`|\$\()")

_COMMANDS = {"command", "declaration_command", "unset_command"}
_REDIRECTS = {"file_redirect", "heredoc_redirect", "herestring_redirect"}
_OPERATORS = {"&&", "||", "|", "|&", ";", "&", "!"}
_GROUP_STARTS = {"{", "!", "if", "for", "while", "until", "case"}
_GROUP_ENDS = {")", "}", "`", "fi", "done", "esac"}
_LITERALS = {"word", "number", "variable_name", "test_operator", "extglob_pattern", "regex"}
_PLAIN_SYNTAX = {
    *_COMMANDS,
    *_REDIRECTS,
    *_LITERALS,
    *("program", "list", "pipeline", "subshell", "compound_statement", "redirected_statement", "negated_command"),
    *("if_statement", "elif_clause", "else_clause", "while_statement", "do_group", "comment", "command_name"),
    *("string", "string_content", "raw_string", "ansi_c_string", "concatenation", "brace_expression"),
    *("simple_expansion", "expansion", "special_variable_name", "command_substitution", "process_substitution"),
    *("variable_assignment", "variable_assignments", "file_descriptor", "test_command"),
    *("unary_expression", "binary_expression", "heredoc_start", "heredoc_body", "heredoc_content", "heredoc_end"),
}
_KNOWN_VALUES = {"$HOME": "~", "${HOME}": "~", "$PWD": "~+", "${PWD}": "~+", "$(pwd)": "~+", "`pwd`": "~+"}


@dataclass
class ParsedScript:
    commands: list[SimpleCommand] = field(default_factory=list)
    unparsed: list[str] = field(default_factory=list)
    """Text that may hold commands which `commands` lacks."""
    plain: bool = True
    """False if it has syntax with effects of its own, such as a function or arithmetic."""


def parse(text: str) -> ParsedScript:
    if len(text) > MAX_PARSED_CHARS or len(_BRACKET.findall(text)) > MAX_PARSED_BRACKETS:
        return ParsedScript(unparsed=[text])
    import tree_sitter_bash
    from tree_sitter import Language, Parser

    cleaned = _FOREIGN.sub("\ufffd", text)
    source = cleaned.encode()
    # Of the same length, so that words are still read from the source itself.
    defused = _BRACED_NON_ASCII.sub(lambda found: found[1] + b"_" * len(found[2]), source)
    root = Parser(Language(tree_sitter_bash.language())).parse(defused).root_node
    script = _Reader(source).read(root)
    # After `!` or `time`, the grammar takes the keyword that opens a group for the name of a program.
    misread = any(_opens_group(command.words) for command in script.commands)
    if root.has_error or misread or cleaned != text:
        script.unparsed = [text]
    return script


def _opens_group(words: list[str]) -> bool:
    return next((word for word in words if word not in ("time", "-p")), None) in _GROUP_STARTS


class _Reader:
    def __init__(self, source: bytes) -> None:
        self._source = source
        self._script = ParsedScript()
        self._operator = ";"
        self._after_group = False
        # The grammar hangs a redirect on the whole list, where Bash gives it to the last command.
        self._redirects: dict[int, list[Node]] = {}

    def read(self, root: "Node") -> ParsedScript:
        pending = [root]
        while pending:
            node = pending.pop()
            self._visit(node)
            pending += reversed(node.children)
        return self._script

    def _visit(self, node: "Node") -> None:
        kind = node.type
        if (node.is_named and kind not in _PLAIN_SYNTAX) or kind in ("[[", "(("):
            self._script.plain = False
        if kind in _OPERATORS:
            self._operator = kind
        elif kind in _GROUP_ENDS:
            self._after_group = True
        elif kind in _COMMANDS:
            self._add(node.children + self._redirects.pop(node.id, []))
        elif kind == "redirected_statement":
            self._pass_on_redirects(node)
        elif kind == "test_command":
            words = [self._value(part) for part in self._test_operands(node)]
            self._script.commands.append(SimpleCommand(["test", *words]))
        elif kind == "for_statement":
            values = node.children_by_field_name("value")
            self._script.commands.append(SimpleCommand(assignments=[f"={self._value(value)}" for value in values]))
        elif kind == "variable_assignment" and node.parent and node.parent.type not in _COMMANDS:
            self._script.commands.append(SimpleCommand(assignments=[self._value(node)]))
        elif self._hides_commands(node):
            self._script.unparsed.append(self._text(node))

    def _hides_commands(self, node: "Node") -> bool:
        if node.type == "command_substitution":
            return self._text(node).startswith("`") and self._text(node).count("`") > 2
        if node.type == "heredoc_body" and node.parent:
            start = next((child for child in node.parent.children if child.type == "heredoc_start"), None)
            if start and re.search(r"['\"\\]", self._text(start)):
                return False
        elif node.type not in ("word", "regex", "extglob_pattern", "string_content"):
            return False
        return bool(_SUBSTITUTION.search(self._text(node)))

    def _pass_on_redirects(self, statement: "Node") -> None:
        redirects = [child for child in statement.children if child.type in _REDIRECTS]
        redirects += self._redirects.pop(statement.id, [])
        last = statement.child_by_field_name("body")
        while last and last.type in ("list", "pipeline", "negated_command"):
            last = last.children[-1]
        if last and last.type in (*_COMMANDS, "redirected_statement"):
            self._redirects[last.id] = redirects
        else:
            self._add(redirects)

    def _add(self, parts: list["Node"]) -> None:
        command = self._begin()
        end = None
        for role, node in self._roles(parts):
            gap = b" " if end is None else self._source[end : node.start_byte]
            end = node.end_byte
            if role == "heredoc":
                command.stdin += self._text(node) + "\n"
                continue
            if b"\n" in gap.replace(b"\\\n", b"") or self._text(node).startswith("\n"):
                command = self._begin()
            value = self._value(node)
            if role == "word" and command.words and not gap.replace(b"\\\n", b""):
                command.words[-1] += value
            elif node.type == "variable_assignment":
                command.assignments.append(value)
            elif role == "word":
                command.words += self._expanded(node)
            elif role == "<<<":
                command.stdin += value + "\n"
            elif role != "sign" and not (role.endswith("&") and value.isdigit()):
                (command.writes if ">" in role else command.reads).extend(self._expanded(node))
                command.appends |= ">>" in role

    def _begin(self) -> SimpleCommand:
        command = SimpleCommand(follows=self._operator, after_group=self._after_group)
        self._script.commands.append(command)
        self._operator, self._after_group = ";", False
        return command

    def _roles(self, parts: list["Node"]) -> Iterator[tuple[str, "Node"]]:
        """Each part of a command, as a "word", a "sign", a "heredoc" or the target of a redirect operator."""
        for part in parts:
            if part.type not in _REDIRECTS:
                yield "word", part
                continue
            role = "word"
            for child in part.children:
                if child.type in _REDIRECTS:
                    yield from self._roles([child])
                elif child.type in ("heredoc_body", "heredoc_end"):
                    yield "heredoc", child
                elif not child.is_named or child.type in ("file_descriptor", "heredoc_start"):
                    role = child.type if set(child.type) & set("<>") and not child.type.endswith("-") else "word"
                    yield "sign", child
                elif child.type in _COMMANDS or child.type in ("pipeline", "list", "redirected_statement"):
                    yield "sign", child
                else:
                    # The grammar takes the arguments after a redirect for more targets.
                    yield role, child
                    role = "word"

    def _test_operands(self, test: "Node") -> Iterator["Node"]:
        pending = list(test.children)
        while pending:
            node = pending.pop()
            if node.type in ("unary_expression", "binary_expression"):
                pending += node.children
            elif node.is_named:
                yield node
            elif node.type in (">", ">>", "|", "&", "&&", "||"):
                # Between single brackets these are still the shell's own operators.
                self._script.unparsed.append(self._text(test))

    def _expanded(self, node: "Node") -> list[str]:
        word = node.children[0] if node.type == "command_name" and node.children else node
        has_braces = any(child.type == "word" and self._text(child) == "{" for child in word.children)
        return expand_braces(self._value(word)) if has_braces else [self._value(word)]

    def _value(self, node: "Node") -> str:
        text = self._text(node)
        if node.type in _LITERALS or not node.is_named:
            return re.sub(r"\\\n|\\(.)", r"\1", text.lstrip("\n"))
        if node.type == "raw_string":
            return text[1:-1]
        if node.type == "ansi_c_string":
            return re.sub(r"\\x([0-9a-fA-F]{1,2})|\\([0-7]{1,3})|\\(.)", _ansi_c_escape, text[2:-1])
        if node.type == "string":
            return self._double_quoted(node)
        if node.type in ("concatenation", "command_name", "variable_assignment"):
            return "".join(map(self._value, node.children))
        return _KNOWN_VALUES.get(text.strip(), UNKNOWN + text.strip())

    def _double_quoted(self, string: "Node") -> str:
        value, start = "", string.start_byte + 1
        for child in string.named_children:
            if child.type != "string_content":
                leading_space = re.split(r"\S", self._text(child), maxsplit=1)[0]
                value += self._between(start, child.start_byte) + leading_space + self._value(child)
                start = child.end_byte
        return value + self._between(start, string.end_byte - 1)

    def _between(self, start: int, end: int) -> str:
        return re.sub(r'\\\n|\\(["$`\\])', r"\1", self._source[start:end].decode(errors="replace"))

    def _text(self, node: "Node") -> str:
        return self._source[node.start_byte : node.end_byte].decode(errors="replace")


def _ansi_c_escape(escape: re.Match[str]) -> str:
    hexadecimal, octal, letter = escape.groups()
    if letter:
        return {"n": "\n", "t": "\t", "'": "'", "\\": "\\"}.get(letter, UNKNOWN)
    return chr(int(hexadecimal, 16) if hexadecimal else int(octal, 8))
