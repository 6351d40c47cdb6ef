"""What the memory commands share: the file, the model, filters, and how an entry is printed."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Annotated, Literal, cast

import typer

from gateway.agents.context import job_session
from gateway.cli.output import more, note, show
from gateway.home import Home
from gateway.text.written import SafeText, joined, written
from host.base.errors import Invalid, NotFound, Unavailable
from host.replies import memory as replies

if TYPE_CHECKING:
    from gateway.config import Config
    from gateway.knowledge.backend import MemoryBackend
    from gateway.knowledge.memory_user import MemoryUser
    from memory import Entry, Filter, Hit, Memory, Results

Kinds = Literal["lesson", "fact", "event", "note"]
Kind = Annotated[Kinds | None, typer.Option()]
Label = Annotated[str | None, typer.Option()]
Project = Annotated[str | None, typer.Option(help="A project's name or path; . is this folder's.")]
Time = Annotated[str | None, typer.Option(help="An ISO 8601 date or time; UTC if it has no zone.")]
Superseded = Annotated[bool, typer.Option("--superseded", help="Also facts that a newer one replaced.")]
Position = Annotated[int | None, typer.Option(min=0, max=2**62, help="Go on from a list's `next`.")]
PROGRESS_EVERY_S = 2
MAX_LISTED_CHARS = 600


def settings() -> "Config":
    from gateway import config

    return config.read_if_present(Home.locate().config)


@contextmanager
def open_memory(config: "Config | None" = None) -> Iterator["MemoryBackend"]:
    """Only a command that goes by meaning needs the configuration."""
    from pydantic import ValidationError

    from gateway.knowledge.backend import memory_of
    from host.base.inputs import describe
    from memory import UnknownEntry, UnusableDatabase, UnusableModel

    home = Home.locate()
    if not home.commons.is_dir():  # a sandboxed agent may write nothing else in the home
        home.create()
    try:
        yield memory_of(home, config.memory.embedding_model() if config else None)
    except ValidationError as error:
        raise Invalid(describe(error.errors()).removeprefix("body: ")) from None
    except UnknownEntry as error:
        raise NotFound(str(error)) from None
    except (UnusableDatabase, UnusableModel) as error:
        raise Unavailable(str(error)) from None


@contextmanager
def open_own_file(what: str, config: "Config | None" = None) -> Iterator["Memory"]:
    """For what only the gateway's machine can do."""
    from memory import Memory

    Home.locate().refuse_worker(what)
    with open_memory(config) as memory:
        assert isinstance(memory, Memory)
        yield memory


def index_all(memory: "Memory") -> None:
    """Raises `UnusableModel`."""
    if memory.model:
        memory.model.fetch()
    report = progress()
    memory.embed_all(lambda waiting: report(f"{waiting} entries left to index"))


def index_if_quick(memory: "MemoryBackend", max_entries: int) -> None:
    """A search says by itself what it had to do without."""
    from memory import Memory, UnusableModel

    if isinstance(memory, Memory) and memory.model and not memory.model.failed_lately and memory.count():
        with suppress(UnusableModel):
            memory.model.fetch()
            if memory.unembedded() <= max_entries:
                index_all(memory)


def progress() -> Callable[[str], None]:
    """Says nothing of work that is soon over."""
    last = time.monotonic()

    def report(text: str) -> None:
        nonlocal last
        if time.monotonic() - last >= PROGRESS_EVERY_S * (1 if sys.stderr.isatty() else 5):
            last = time.monotonic()
            note(f"{text} ...")

    return report


def user() -> "MemoryUser":
    from gateway.knowledge.memory_user import MemoryUser

    return MemoryUser(Home.locate(), "/".join(job_session().values()) or None)


def project_fields(given: str | None) -> dict[str, str]:
    """What `--project` says of an entry. A name that is not this folder's project's is looked up in memory."""
    if given is None:
        return {}
    project = user().project_at(given, os.getcwd())
    return project.fields() if project else {"project": given}


def filter_of(memory: "MemoryBackend", project: str | None, **conditions: object) -> "Filter":
    from memory import Filter

    if project is not None and (found := user().project_at(project, os.getcwd())):
        user().meet(memory, found)
        return Filter.model_validate(conditions | {"project_id": found.id})
    return Filter.model_validate(conditions | {"project": project})


def show_page(found: "Results[Entry] | Results[Hit]", as_json: bool, empty: str, **extra: object) -> None:
    from host.knowledge import views
    from memory import Hit

    items = [views.found(item) if isinstance(item, Hit) else views.public(item) for item in found]
    user().will_read(item["untrusted"] for item in items)
    page = {"items": items, "next": None if found.next is None else str(found.next), **extra}
    show(page, as_json, joined(described(item, MAX_LISTED_CHARS) for item in items) or empty, more(page))


def described(entry: replies.Entry, max_chars: int | None = None) -> SafeText:
    """The text is indented, so that it cannot pose as another entry."""
    labels = [entry["id"], entry["kind"], entry["created_at"][:10], entry["author"]]
    labels += [entry["project"] and f"in {entry['project']}", *(f"#{tag}" for tag in entry["tags"])]
    labels += ["untrusted" if entry["untrusted"] else None, entry["superseded_by"] and "superseded"]
    text = entry["text"][:max_chars]
    text += " [...]" if text != entry["text"] else ""
    lines = ["  ".join(filter(None, labels)), written(text, "    ")]
    if "why" in entry:
        hit = cast(replies.Hit, entry)
        signals = ", ".join(f"{name} {part:.2f}" for name, part in hit["why"].items())
        words = f"; has {' '.join(hit['matched'][:12])}" if hit["matched"] else ""
        lines.append(f"  score {hit['score']:.2f}: {signals}{words}")
    return joined(lines)
