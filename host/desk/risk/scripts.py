"""Walks a shell script: its commands in order, their pipes and redirections, and the folders they may run in."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial

from host.desk.risk import harmless, harms, phrases, windows
from host.desk.risk.paths import Access, PathJudge
from host.desk.risk.rating import Rating, RiskRules, TooLarge, WorkLimit, worst
from host.desk.risk.rough import possible_commands
from host.desk.risk.syntax import parse
from host.desk.risk.words import UNKNOWN, SimpleCommand, attached_values, operands

MAX_NESTING = 16
MAX_FOLDERS = 64

_PIPES = ("|", "|&")
_PARSED_CHARS_PER_STEP = 2
_FORK_BOMB = re.compile(r"(?<![\w:])([\w:]{1,32})\s*+\(\)\s*+\{\s*+\1\s*+\|\s*+\1")


@dataclass(frozen=True)
class ShellScope:
    folders: tuple[str, ...]
    """Every folder that the command might run in."""
    stdin: str = ""
    piped: bool = False
    depth: int = 0
    guessing: bool = False
    """The text may be prose or code, so the words after a program that is not known mean nothing."""

    def deeper(self) -> "ShellScope":
        if self.depth >= MAX_NESTING:
            raise TooLarge
        return replace(self, depth=self.depth + 1)


class ScriptWalker(ABC):
    """Ratings that a pattern may lower are yielded up to their simple command; the others go straight to `_firm`."""

    def __init__(self, places: PathJudge, rules: RiskRules, budget: WorkLimit) -> None:
        self._places = places
        self._rules = rules
        self._budget = budget
        self._firm: list[Rating] = []
        self._visited = {places.start: None}

    def judge(self, text: str, *, is_windows: bool = False, guessing: bool = False) -> Rating:
        if not text.strip():
            return Rating("L3", "names no command")
        scope = ShellScope((self._places.start,), guessing=guessing)
        self._script(text, scope)
        if is_windows:
            self._windows_script(text, scope)
        elif windows.seems_written_for_it(text):
            with self._only_harm():
                self._windows_script(text, scope)
        return worst(self._firm)

    def _script(self, text: str, scope: ShellScope) -> None:
        script = parse(text.replace(UNKNOWN, "") if scope.depth else text)
        if scope.depth:
            self._budget.spend(len(text) // _PARSED_CHARS_PER_STEP)
        self._chain(script.commands, scope)
        if script.unparsed:
            self._firm.append(Rating("L3", "the command cannot be parsed"))
        for part in dict.fromkeys(script.unparsed):
            self._suspect(part, replace(scope, folders=tuple(self._visited)))
            self._firm += phrases.in_text(part)
        if _FORK_BOMB.search(text):
            self._firm.append(Rating("L4", "starts processes without end"))
        if not script.plain or UNKNOWN in text:
            self._firm.append(Rating("L3", "what the command does is settled only as it runs"))

    def _windows_script(self, text: str, scope: ShellScope) -> None:
        self._chain(list(windows.commands(text, self._budget)), scope)

    def _suspect(self, text: str, scope: ShellScope) -> None:
        with self._only_harm():
            self._chain(list(possible_commands(text, self._budget)), replace(scope, guessing=True))

    @contextmanager
    def _only_harm(self) -> Iterator[None]:
        """For text that may be no command at all, or runs elsewhere: only what looks destructive counts."""
        known = len(self._firm)
        yield
        self._firm[known:] = [rating for rating in self._firm[known:] if rating.level == "L4"]

    def _chain(self, commands: Sequence[SimpleCommand], outer: ShellScope) -> None:
        folders, upstream = outer.folders, ""
        for index, command in enumerate(commands):
            # Only `&&` proves that a `cd` worked and still holds.
            if index and (command.after_group or command.follows not in ("&&", *_PIPES)):
                folders = tuple(self._visited)
            piped = command.follows in _PIPES
            stdin = command.stdin + "".join(f"{path}\n" for path in command.reads) + (upstream if piped else "")
            scope = replace(outer, folders=folders, stdin=stdin or outer.stdin, piped=piped or outer.piped)
            self._assign(command.assignments, scope)
            for path in command.reads:
                self._firm += self._touch(path, "read", scope)
            for path in command.writes:
                self._firm += self._touch(path, "write", scope)
                self._firm += harms.of_redirect(command, path, partial(self._exists, scope))
            self._firm.append(self._command(command.words, scope))
            passed_on = stdin if command.words[:1] in (["tee"], ["cat"], ["envsubst"]) else command.stdin
            upstream = " ".join(command.words) + "\n" + passed_on
            words = command.words[1:] if command.words[:1] in (["builtin"], ["command"]) else command.words
            if words[:1] in (["cd"], ["pushd"]):
                moved = self._enter(cd_destination(words[1:]), scope).folders
                goes_on = index + 1 < len(commands) and commands[index + 1].follows == "&&"
                folders = moved if goes_on and command.follows in (";", "&&") else tuple(self._visited)

    def _enter(self, folder: str, scope: ShellScope) -> ShellScope:
        self._firm += self._touch(folder, "read", scope)
        folders = dict.fromkeys(form for cwd in scope.folders for form in self._places.locate(folder, cwd))
        self._visited |= folders
        if len(self._visited) > MAX_FOLDERS:
            raise TooLarge
        return replace(scope, folders=tuple(folders))

    def _assign(self, assignments: Sequence[str], scope: ShellScope) -> None:
        for assignment in assignments:
            if not harmless.VARIABLES.match(assignment):
                name, _, value = assignment.partition("=")
                self._firm += [Rating("L3", f"sets {name or 'a variable'}"), *phrases.in_text(value)]
                self._mention([value], "write", scope)

    def _touch(self, path: str, access: Access, scope: ShellScope) -> list[Rating]:
        verdicts = [self._places.judge(path, folder, access) for folder in scope.folders]
        self._firm += [guard for _, guard in verdicts]
        return [side for side, _ in verdicts]

    def _mention(self, args: Sequence[str], access: Access, scope: ShellScope) -> None:
        """A program that is not known may do anything to its arguments, if they are paths at all."""
        for path in dict.fromkeys((*operands(args), *attached_values(args))):
            self._touch(path, access, scope)

    def _exists(self, scope: ShellScope, path: str) -> bool:
        return any(self._places.exists(path, folder) for folder in scope.folders)

    @abstractmethod
    def _command(self, words: Sequence[str], scope: ShellScope) -> Rating:
        """One simple command, which may hold a script in turn."""


def cd_destination(args: Sequence[str]) -> str:
    return UNKNOWN if "-" in args else next(iter(operands(args)), "~")
