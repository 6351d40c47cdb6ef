"""Commands about skills. Only running one needs the gateway."""

import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gateway.cli.output import EXIT_TIMEOUT, AsJson, Limit, add_group, connect, note, show, show_table
from gateway.home import Home
from gateway.text.arguments import read_text
from gateway.text.written import written
from host.base.errors import Invalid
from host.base.times import ago
from host.replies.skills import CallOutcome

if TYPE_CHECKING:
    from host.knowledge.skills.library import SkillLibrary

commands = typer.Typer()
group = add_group(commands, "skill", "Instructions and Python tools that agents share.")

EXIT_CODES = {"done": 0, "timeout": EXIT_TIMEOUT}
Source = Annotated[Path, typer.Argument(help="A folder with a SKILL.md.")]
Session = Annotated[str | None, typer.Option(help="Calls of one session share a kernel. Else the job's, or `default`.")]
Timeout = Annotated[float | None, typer.Option(help="Seconds until it is interrupted.")]
Offset = Annotated[int | None, typer.Option("--cursor", min=0, help="Go on from a list's `next`.")]


def _library() -> "SkillLibrary":
    from gateway import config
    from host.knowledge.skills.library import SkillLibrary

    home = Home.locate()
    return SkillLibrary(home.skills, config.read_if_present(home.config).skills)


@group.command("list")
def list_skills(as_json: AsJson = False, limit: Limit = 1000, cursor: Offset = None) -> None:
    """List the skills, with those of this project."""
    from host.store.sql import PageRequest

    page = _library().listing(PageRequest(limit, cursor), os.getcwd())
    rows = ((s["name"], s["origin"], "python" if s["python"] else "text", s["description"]) for s in page["items"])
    empty = "No skills. `gateway skill add FOLDER` installs one."
    show_table(page, as_json, ("NAME", "ORIGIN", "KIND", "DESCRIPTION"), rows, empty)
    for problem in () if as_json else page["problems"]:
        note(f"Left out: {problem}")


@group.command("show")
def show_skill(
    name: str,
    file: Annotated[str | None, typer.Argument(help="One of its files, to print instead.")] = None,
    as_json: AsJson = False,
) -> None:
    """Print a skill's instructions."""
    library = _library()
    skill = library.get(name, os.getcwd())
    if file:
        text = library.read_file(skill, file)
        show({"path": file, "text": text}, as_json, text.expandtabs().removesuffix("\n"))
        return
    detail = library.detail(skill)
    lines = [f"{skill.name}: {skill.description}", f"Folder: {skill.folder}", f"Files: {', '.join(detail['files'])}"]
    lines += [f"Warning: {warning}" for warning in skill.warnings]
    show(detail, as_json, "\n".join([*lines, "", skill.instructions.expandtabs()]))


@group.command()
def check(source: Source, as_json: AsJson = False) -> None:
    """Check a skill against the specification. Exits 1 on any warning."""
    from host.knowledge.skills import installing

    skill = installing.inspect(source)
    notes = installing.advice(skill)
    found = skill.public() | {"instructions": skill.instructions, "warnings": notes}
    show(found, as_json, "\n".join(f"{skill.name}: {text}" for text in notes or ["fine"]))
    raise typer.Exit(1 if notes else 0)


@group.command()
def add(
    source: Source,
    replace: Annotated[bool, typer.Option("--replace", help="Replace an installed skill of its name.")] = False,
    as_json: AsJson = False,
) -> None:
    """Install a copy of a skill."""
    from host.knowledge.skills import installing

    Home.locate().create()
    library = _library()
    skill = installing.install(library, source, replace=replace)
    warnings = installing.advice(skill)
    notes = [f"Note: {text}" for text in warnings]
    if skill.package and not library.agents_may_run(skill):
        notes.append("Note: agents can read it; to let them run it too, name it in [skills] agents_may_run")
    show(library.summary(skill) | {"warnings": warnings}, as_json, f"Installed {skill.name} in {skill.folder}.", *notes)


@group.command()
def remove(name: str, as_json: AsJson = False) -> None:
    """Delete an installed skill."""
    from host.knowledge.skills import installing

    installing.remove(_library(), name)
    show({"removed": name}, as_json, f"Removed {name}.")


@group.command()
def run(
    name: str,
    arguments: Annotated[list[str] | None, typer.Argument(help="KEY=TEXT, or KEY:=JSON for any other value.")] = None,
    session: Session = None,
    timeout: Timeout = None,
    as_json: AsJson = False,
) -> None:
    """Call a Python skill's `run`, in this folder."""
    keywords = dict(map(_keyword, arguments or ()))
    _finish(connect().run_skill(name, keywords, session=session, timeout_s=timeout, cwd=os.getcwd()), as_json)


@group.command("exec")
def run_code(
    code: Annotated[str, typer.Argument(help="Python, or - to read it from standard input.")],
    session: Session = None,
    timeout: Timeout = None,
    as_json: AsJson = False,
) -> None:
    """Run Python in a session's kernel, where every Python skill can be imported and awaited."""
    source = read_text(code, "code")
    _finish(connect().run_code(source, session=session, timeout_s=timeout, cwd=os.getcwd()), as_json)


@group.command()
def kernels(as_json: AsJson = False, limit: Limit = 1000, cursor: Offset = None) -> None:
    """List the running kernels."""
    page = connect().kernels(limit=limit, cursor=cursor).page()
    rows = ((item["session"], item["token"], item["state"], ago(item["used_at"])) for item in page["items"])
    show_table(page, as_json, ("SESSION", "TOKEN", "STATE", "LAST USED"), rows, "No kernel is running.")


@group.command()
def stop(session: Session = None, as_json: AsJson = False) -> None:
    """End a session's kernel, and so its state."""
    reply = connect().stop_kernel(session)
    show(reply, as_json, f"Stopped the kernel of {reply['stopped']}.")


def _keyword(argument: str) -> tuple[str, Any]:
    key, equals, value = argument.partition("=")
    if not equals or not key.removesuffix(":"):
        raise Invalid(f"the argument {argument[:80]!r} has no name; write KEY=TEXT or KEY:=JSON")
    if not key.endswith(":"):
        return key, value
    try:
        return key[:-1], json.loads(value)
    except (ValueError, RecursionError) as error:
        raise Invalid(f"the value of {key[:-1]} is not JSON ({error}); for plain text write {key[:-1]}=TEXT") from None


def _finish(outcome: CallOutcome, as_json: bool) -> None:
    """The value goes to standard output and what was printed to standard error, so that a pipe gets only the value."""
    value = outcome["value"]
    if not as_json and outcome["output"]:
        note(written(outcome["output"], for_stderr=True))
    if as_json or value is not None:
        show(outcome, as_json, written(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)))
    if not as_json and outcome["truncated"]:
        note("Some of it was left out; [skills] max_output_bytes sets how much is kept.")
    if not as_json and outcome["error"]:
        note(written(outcome["error"], for_stderr=True))
    raise typer.Exit(EXIT_CODES.get(outcome["state"], 1))
