"""Judges each simple command of a script: what it does, what it launches, and every file that it names."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from host.desk.risk import harmless, harms, launchers, phrases, programs, runners, verbs, windows
from host.desk.risk.knowledge import KnownTool, tool_named
from host.desk.risk.rating import READS, Rating, worst
from host.desk.risk.scripts import ScriptWalker, ShellScope, cd_destination
from host.desk.risk.words import UNKNOWN, has_flag, operands

_ARCHIVERS = frozenset(("tar", "zip", "7z", "rsync", "scp"))
# Through these subcommands of `gateway` an agent could answer its own ask, or gain the means to.
_GATEWAY_CONTROLS = frozenset(
    ("allow", "deny", "answer", "say", "interrupt", "broker", "token", "setup", "config", "node", "serve", "restore")
)
_ONLY_READ_THEIR_FILES = frozenset(("git commit", "git tag", "git notes", "gh"))
_DOWNLOAD = re.compile(r"[(`]\s*+(curl|wget)\b")


class ShellJudge(ScriptWalker):
    def _command(self, words: Sequence[str], scope: ShellScope) -> Rating:
        if not words:
            return READS
        self._budget.spend(len(words) + (sum(map(len, words)) + len(scope.stdin)) // 256)
        program, name = launchers.program_name(words[0]), runners.tool_name(words[0])
        own = worst(self._effects(words[0], name, words[1:], scope))
        if name != program or posixpath.dirname(words[0]) not in harmless.SYSTEM_FOLDERS:
            own = worst((own, Rating("L3", f"runs {words[0]}")))
            self._mention(words[:1], "read", scope)
        # `./x/make` may be anything, so a pattern for `make` can raise it but not lower it.
        spellings = (" ".join((each, *words[1:])) for each in (program, name))
        raised = [rating for rating in self._rules.matching(*spellings) if rating.level > own.level]
        chosen = [*self._rules.matching(" ".join(words)), *raised]
        if chosen:
            self._firm.append(worst(chosen))
        return worst(chosen) if chosen else own

    def _effects(self, word: str, name: str, args: Sequence[str], scope: ShellScope) -> Iterator[Rating]:
        """`word` is the program as typed, and `name` what it is known as."""
        if name == "git":
            name, args, folders, settings = launchers.split_git(args)
            for folder in folders:
                scope = self._enter(folder, scope)
            if settings:
                yield Rating("L3", "git's own options can make it run anything")
                yield from phrases.in_text(" ".join(settings))
                self._mention(settings, "read", scope)
        tool = tool_named(name)
        inners = runners.inner_commands(tool, args) if tool else []
        own_args = args[: inners[-1].start] if inners else args
        if tool and not harms.is_dry_run(tool, own_args):
            yield from harms.listed(name, tool, own_args, scope.stdin)
        if name == "git checkout":
            yield from harms.of_checkout(args, partial(self._exists, scope))
        yield from harms.of_overwriting(harms.overwritten_by(name, args), partial(self._exists, scope))
        if name == "find":
            for inner in launchers.commands_of_find(args):
                yield from (self._command(inner, scope.deeper()), Rating("L3", "find runs a command"))
        if name in ("cd", "pushd"):
            yield from self._touch(cd_destination(args), "read", scope)
        elif effect := programs.harmless_effect(name, args):
            yield effect.rating
            for path, access in dict.fromkeys(effect.files):
                yield from self._touch(path, access, scope)
        elif name in launchers.WRAPPERS and (wrapped := launchers.unwrap(name, args)):
            while wrapped and re.match(r"\w+=", wrapped[0]):
                self._assign([wrapped.pop(0)], scope)
            yield self._command(wrapped or ["env"], scope.deeper())
        elif name in launchers.SHELLS:
            yield from self._shell(name, args, scope)
        # In text that may be code, `del` is most likely Python's.
        elif name in harms.DELETERS and not harms.is_dry_run(tool, args) and not (scope.guessing and name == "del"):
            yield from self._delete(name, args, scope)
        else:
            yield from self._unknown(name, args, scope)
            for each in inners:
                yield from self._inner(each, scope.deeper())
            if inners:
                yield from self._arguments(name, tool, own_args, replace(scope, stdin=""))
            else:
                yield from self._arguments(name, tool, args, scope)
                yield from self._subcommands(word, name, tool, args, scope)

    def _delete(self, name: str, args: Sequence[str], scope: ShellScope) -> Iterator[Rating]:
        # PowerShell joins a list of paths with commas.
        args = args if name in ("rm", "unlink") else [path for arg in args for path in arg.split(",") if path]
        yield from harms.of_deleting(name, args)
        for path in operands(args):
            if worst(self._touch(path, "write", scope)).level > "L2" and not harms.is_scratch_file(path):
                yield Rating("L4", f"{name} deletes beyond the project's files")
        yield Rating("L3", f"{name} deletes files")

    def _shell(self, name: str, args: Sequence[str], scope: ShellScope) -> Iterator[Rating]:
        options, rest = launchers.shell_operands(args)
        if has_flag(options, "-c") and rest:
            yield from _downloaded_code(name, rest[:1])
            self._script(rest[0], scope.deeper())
            if len(rest) == 1 and all(re.fullmatch("-[lceu]+|--login", option) for option in options):
                return
            args, scope = [*options, *rest[1:]], replace(scope, piped=False)
        elif not rest or has_flag(options, "-s"):
            args = []
            self._script(scope.stdin, replace(scope.deeper(), stdin=""))
        elif not has_flag(options, "-n"):
            yield self._command(rest, scope.deeper())
        yield from self._unknown(name, args, scope)
        yield from self._arguments(name, None, args, scope)

    def _unknown(self, name: str, args: Sequence[str], scope: ShellScope) -> Iterator[Rating]:
        """What holds for any program that is not known to only read or edit."""
        yield Rating("L3", f"runs {name}")
        if UNKNOWN in name and any(re.fullmatch("-(rf|fr)", arg, re.IGNORECASE) for arg in args):
            yield Rating("L4", "an unknown program is given the flags of rm -rf")
        if name == "gateway" and _GATEWAY_CONTROLS.intersection(operands(args)[:2]):
            self._firm.append(Rating("L4", "answers asks or changes the gateway"))
        if name in (*launchers.SHELLS, *launchers.INTERPRETERS, *launchers.EVALUATORS):
            yield from _downloaded_code(name, [*args, scope.stdin])
            if scope.piped and operands(args)[:1] in ([], ["-"], ["/dev/stdin"]):
                yield Rating("L4", f"{name} runs piped text as code")
        if name == "eval":
            self._script(" ".join(args), scope.deeper())
        if name in windows.SHELLS:
            with self._only_harm():
                self._windows_script(windows.script_of(args), scope.deeper())
        only_reads = name in _ONLY_READ_THEIR_FILES or name in launchers.EVALUATORS
        self._mention(args, "read" if only_reads else "write", scope)
        if name in _ARCHIVERS:
            self._mention([arg for arg in args if arg != "."], "search", scope)

    def _inner(self, inner: runners.InnerCommand, scope: ShellScope) -> Iterator[Rating]:
        if not inner.is_script:
            yield self._command(inner.words, scope)
            return
        with self._only_harm():
            if inner.words:
                self._script(" ".join(inner.words), scope)
            else:
                self._script(scope.stdin, replace(scope, stdin="", piped=False))

    def _arguments(self, name: str, tool: KnownTool | None, args: Sequence[str], scope: ShellScope) -> Iterator[Rating]:
        """The queries, code and commands that a program is handed."""
        yield from phrases.in_arguments(tool, args, scope.stdin)
        if name not in launchers.CARRIERS or name in windows.SHELLS:
            return
        scope = replace(scope.deeper(), piped=False, stdin="")
        args = phrases.without_prose(args)
        for index, arg in enumerate(args):
            if " " in arg:
                self._suspect(arg, scope)
            elif not (tool and tool.runs) and _is_program(carried := runners.tool_name(arg)):
                yield self._command(args[index:], scope)
                if carried in launchers.CARRIERS or carried in launchers.SHELLS:
                    return

    def _subcommands(
        self, word: str, name: str, tool: KnownTool | None, args: Sequence[str], scope: ShellScope
    ) -> Iterator[Rating]:
        if name.startswith("git ") and not tool:
            yield from verbs.harm_in_name(name, KnownTool(), is_subcommand=True)
            return
        if (tool and not tool.subcommands) or (not tool and (scope.guessing or _takes_no_subcommands(name))):
            return
        if harms.is_dry_run(tool, args):
            return
        reading = verbs.read_command(word, args, tool)
        yield from reading.harms(name)
        if not (tool and tool.takes):
            yield from self._wrapped(args, reading, is_known=tool is not None, scope=scope)

    def _wrapped(
        self, args: Sequence[str], reading: verbs.Sentence, *, is_known: bool, scope: ShellScope
    ) -> Iterator[Rating]:
        """Any tool may wrap a known one: after `--`, in a quoted argument, or in the place of a subcommand."""
        starts = [place for place in reading.words if not is_known and _is_wrapped_in_practice(args[place])]
        if reading.ended_by != "reading":
            starts += [
                place + 1 for place, arg in enumerate(args[:-1]) if arg == "--" and _names_program(args[place + 1])
            ]
        for start in dict.fromkeys(starts[:1] + starts[-1:]):
            yield self._command(args[start:], replace(scope.deeper(), guessing=True))
        for arg in phrases.without_prose(args) if not reading.ended_by and not starts else ():
            script = re.sub(r"\A--[\w-]+=", "", arg)
            if " " in script and _names_program(script.partition(" ")[0]):
                with self._only_harm():
                    self._script(script, replace(scope.deeper(), guessing=True, piped=False))


def _is_program(name: str) -> bool:
    return bool(tool_named(name)) or name in (*launchers.CARRIERS, *launchers.SHELLS, "git", "gateway", "cd")


def _names_program(word: str) -> bool:
    return _is_program(runners.tool_name(word))


def _is_wrapped_in_practice(word: str) -> bool:
    """`service`, `mount` and `passwd` are programs, but more often they are subcommands."""
    tool = tool_named(word)
    if not tool or word in launchers.CARRIERS:
        return _is_program(word)
    return bool(tool.subcommands or tool.takes == "queries" or tool.runs)


def _takes_no_subcommands(name: str) -> bool:
    return any(name in names for names in (harmless.USES, harmless.COPIERS, launchers.CARRIERS, launchers.EVALUATORS))


def _downloaded_code(name: str, args: Sequence[str]) -> Iterator[Rating]:
    if any(arg.startswith(UNKNOWN) and _DOWNLOAD.search(arg) for arg in args):
        yield Rating("L4", f"{name} runs downloaded code")
