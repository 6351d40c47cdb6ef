"""Writes docs/reference/ from the code: `make docs`. A test fails while those pages differ from what this gives."""

import importlib
import json
import re
from itertools import groupby
from pathlib import Path

from gateway.api.openapi.document import build
from gateway.cli.app import build_app
from gateway.cli.examples import every_command, examples_by_command, with_examples
from gateway.config import Config
from host.store.event_types import family
from tests.support.logged_events import CATALOGUE, adapter

FOLDER = Path(__file__).parents[2] / "docs/reference"
NOTICE = "`make docs` writes this page from the code."
BOUNDS = {
    "minimum": "at least {}",
    "exclusiveMinimum": "over {}",
    "maximum": "up to {}",
    "exclusiveMaximum": "under {}",
    "maxLength": "up to {} characters",
    "maxItems": "up to {} items",
    "maxProperties": "up to {} keys",
}


def table(headings, rows):
    lines = [headings, ["---"] * len(headings), *rows]
    return "\n".join("| " + " | ".join(str(cell).replace("|", "\\|") for cell in line) + " |" for line in lines)


def page(title, *parts):
    return "\n\n".join([f"# {title}", *filter(None, parts)]) + "\n"


def figure(number):
    return f"{int(number):,}" if number == int(number) else str(number)


def commands():
    root, parts = with_examples(build_app()), []
    examples = examples_by_command(root)
    for path, command in every_command(root):
        if not examples[path]:
            continue
        records = [each.get_help_record(command.context_class(command)) for each in command.params]
        rows = [(f"`{usage}`", text) for usage, text in filter(None, records) if usage != "--json"]
        takes_json = any(usage == "--json" for usage, _ in filter(None, records))
        parts += [
            f"## {' '.join(path)}",
            " ".join(command.help.split()) + " Takes `--json`." * takes_json,
            "\n".join(["```sh", *examples[path], "```"]),
            rows and table(["Argument or option", "Meaning"], rows),
        ]
    opening = "`gateway --install-completion` adds completion to bash, zsh, fish or PowerShell."
    return page("Commands", f"{opening} {NOTICE}", *parts)


def resolved(schema, document):
    while "$ref" in schema:
        target = document
        for step in schema["$ref"].split("/")[1:]:
            target = target[step]
        schema = target | {key: value for key, value in schema.items() if key != "$ref"}
    return schema


def alternatives(schema, document):
    choices = (resolved(each, document) for each in resolved(schema, document).get("anyOf", [schema]))
    return [each for each in choices if each.get("type") != "null"]


def described(schema, document):
    def one(shape):
        if values := shape.get("enum") or ("const" in shape and [shape["const"]]):
            return ", ".join(f"`{value}`" for value in values)
        kind = shape.get("format") or shape.get("type", "any")
        if kind == "array" and shape.get("items"):
            kind = f"list of ({described(shape['items'], document)})"
        bounds = [text.format(figure(shape[key])) for key, text in BOUNDS.items() if key in shape]
        return ", ".join([kind, *bounds])

    # Python caches a union in the order of whichever module spelt it first.
    return " or ".join(sorted(map(one, alternatives(schema, document))))


def fields(schema, document, prefix=""):
    """Each leaf's dotted name, its schema, and whether it is required."""
    for shape in alternatives(schema, document):
        for name, member in shape.get("properties", {}).items():
            inner = alternatives(member, document)[0]
            entry = next(iter([*inner.get("patternProperties", {}).values(), inner.get("additionalProperties")]))
            if "properties" in inner:
                yield from fields(inner, document, f"{prefix}{name}.")
            elif isinstance(entry, dict) and "properties" in resolved(entry, document):
                yield from fields(entry, document, f"{prefix}{name}.NAME.")
            else:
                yield prefix + name, resolved(member, document), name in shape.get("required", ())


def default_of(schema, is_required):
    default = schema.get("default")
    return "required" if is_required else "" if default in (None, [], "") else f"`{json.dumps(default)}`"


def configuration():
    document, tables = Config.model_json_schema(), {}
    for name, schema, is_required in fields(document, document):
        section, _, key = name.rpartition(".")
        tables.setdefault(section, []).append(
            (f"`{key}`", described(schema, document), default_of(schema, is_required))
        )
    parts = []
    for section, rows in tables.items():
        parts += [f"## [{section}]" if section else "## At the top", table(["Key", "Takes", "Default"], rows)]
    opening = (
        "Every key of `gateway.toml`. The [default file](../../gateway/default.toml) says what the usual ones are for,"
        " and [the gateway](../gateway.md#changing-the-settings) when an edit takes effect."
    )
    return page("Configuration", f"{opening}\n{NOTICE}", *parts)


def endpoints():
    document = build()
    parts = []
    for tag in (each["name"] for each in document["tags"]):
        parts.append(f"## {tag}")
        for path, methods in document["paths"].items():
            for method, operation in ((name, each) for name, each in methods.items() if each["tags"] == [tag]):
                scope = "".join(f" Scope `{each['token'][0]}`." for each in operation.get("security", ()))
                parts += [f"**`{method.upper()} {path}`**: {operation['summary']}.{scope}", inputs(operation, document)]
    opening = "What each endpoint takes. [The API](../api.md) has the rules that all share, and `/docs` the answers."
    return page("Endpoints", f"{opening}\n{NOTICE}", *parts)


def inputs(operation, document):
    shared = ("limit", "cursor", "Andon-Door")
    found = [
        (f"?{each['name']}" if each["in"] == "query" else f"{each['name']}:", each["schema"], each["required"])
        for each in operation.get("parameters", ())
        if each["in"] != "path" and each["name"] not in shared
    ]
    if body := operation.get("requestBody", {}).get("content", {}).get("application/json"):
        found += fields(body["schema"], document)
    rows = [(f"`{name}`", described(schema, document), default_of(schema, needed)) for name, schema, needed in found]
    return rows and table(["Field", "Takes", "Default"], rows)


def events():
    parts, first_with = [], {}
    for heading, entries in groupby(CATALOGUE, family):
        parts.append(f"## {heading}")
        for entry in entries:
            document = adapter(CATALOGUE[entry]).json_schema()
            rows = [
                (f"`{name}`", described(schema, document) + _or_null(schema) + ", or absent" * (not is_required))
                for name, schema, is_required in fields(document, document)
            ]
            first = first_with.setdefault(CATALOGUE[entry], entry)
            data = " It has no data." if not rows else "" if first == entry else f" Its data is as in `{first}`."
            parts.append(f"**`{entry}`**: {entry.meaning} Its subject is {entry.subject}.{data}")
            parts.append(rows and first == entry and table(["Field", "Holds"], rows))
    opening = (
        "Each type of event, and the fields of its `data`. A subject is an id or a name, and times are seconds since"
        " 1970. An event that an older version logged lacks the fields that came later.\n"
        "[The API](../api.md#events) and [MQTT](../mqtt.md) say how to follow them."
    )
    return page("Events", f"{opening}\n{NOTICE}", *parts)


def _or_null(schema):
    return ", or null" * ({"type": "null"} in schema.get("anyOf", ()))


def limits():
    def constant(match):
        module, _, name = match[1].rpartition(".")
        value = getattr(importlib.import_module(module), name)
        if not name.endswith("_BYTES"):
            return figure(value)
        power = max(power for power in range(4) if value % 1024**power == 0)
        return f"{figure(value // 1024**power)} {('bytes', 'KiB', 'MiB', 'GiB')[power]}"

    template = Path(__file__).with_name("limits.md").read_text(encoding="utf-8")
    return re.sub(r"{([\w.]+)}", constant, template).replace("NOTICE", NOTICE)


PAGES = {
    "commands.md": commands,
    "configuration.md": configuration,
    "endpoints.md": endpoints,
    "events.md": events,
    "limits.md": limits,
}

if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for file, write in PAGES.items():
        (FOLDER / file).write_text(write(), encoding="utf-8")
