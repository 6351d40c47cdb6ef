"""Reads a rich message (Bot API 10.1), which has blocks in place of a text, as Markdown."""

from collections.abc import Iterator
from textwrap import indent
from typing import Any

from gateway.chat.telegram.formatting import CODE, is_whole_argument, marked
from gateway.chat.telegram.wire import Json

# Where words are kept in a block or a span, in the order of reading. A kind that is new is read by these too.
WORDS = ("title", "summary", "text", "alternative_text", "expression", "button")
AFTERWORDS = ("caption", "credit")
FILE = "file"


def read_blocks(blocks: list[Json]) -> str:
    written = [_block(block) for block in blocks]
    if blocks and (code := _only_code(blocks[-1])) and is_whole_argument("\n\n".join(written[:-1]), ""):
        written[-1] = code
    return _paragraphs(written)


def read_checklist(checklist: Json) -> str:
    tasks = (f"- {_box(task.get('completion_date'))}{task['text']}" for task in checklist["tasks"])
    return "\n".join([checklist["title"], *tasks])


def kinds_in(node: Any) -> Iterator[str]:
    """The type of every block and span, however deep, and FILE for each file."""
    if isinstance(node, dict):
        yield FILE if "file_id" in node else str(node.get("type"))
    for child in _children(node):
        yield from kinds_in(child)


def _children(node: Any) -> list[Any]:
    return list(node.values()) if isinstance(node, dict) else node if isinstance(node, list) else []


def _only_code(block: Json) -> str:
    text = block.get("text")
    span = text if block.get("type") == "paragraph" and isinstance(text, dict) else block
    return _inline(span.get("text")) if span.get("type") in CODE else ""


def _paragraphs(texts: list[str], between: str = "\n\n") -> str:
    return between.join(filter(str.strip, texts))


def _block(block: Any) -> str:
    if isinstance(block, list):
        return _paragraphs([_block(each) for each in block])
    if not isinstance(block, dict):
        return _inline(block)
    match kind := block.get("type", ""):
        case "divider":
            return "---"
        case "heading":
            return f"{'#' * min(block.get('size', 1), 6)} {_inline(block['text'])}"
        case "list":
            return "\n".join(map(_item, block["items"]))
        case "table":
            return _paragraphs([_inline(block.get("caption")), _table(block["cells"])])
    nested = [value for key, value in block.items() if key not in WORDS + AFTERWORDS and _children(value)]
    parts = [
        *(_inline(block.get(key)) for key in WORDS),
        *map(_block, nested),
        *(_inline(block.get(key)) for key in AFTERWORDS),
    ]
    return marked(
        kind, _paragraphs(parts) or _strings(block), url=block.get("url", ""), language=block.get("language", "")
    )


def _inline(span: Any) -> str:
    if isinstance(span, list):
        return "".join(map(_inline, span))
    if not isinstance(span, dict):
        return span if isinstance(span, str) else ""
    kind, text = span.get("type", ""), " ".join(filter(None, (_inline(span.get(key)) for key in WORDS + AFTERWORDS)))
    if kind in ("superscript", "subscript"):  # or ten to the third would read as 103
        return f"{'^' if kind == 'superscript' else '_'}{text}"
    address = span.get("url") or span.get("email_address") or span.get("phone_number") or ""
    return marked(kind, text or _strings(span), url=address)


def _strings(node: Json) -> str:
    """For a kind that keeps its words under a name that is new. An anchor's name is not shown."""
    if node.get("type", "anchor") == "anchor":
        return ""
    hidden = ("type", "url", "language", "align")
    return " ".join(value for key, value in node.items() if isinstance(value, str) and key not in hidden)


def _box(is_checked: object) -> str:
    return "[x] " if is_checked else "[ ] "


def _item(item: Json) -> str:
    label = f"{item['label']} " if "value" in item else "- "
    box = _box(item.get("is_checked")) if item.get("has_checkbox") else ""
    content = _paragraphs([_block(block) for block in item["blocks"]], "\n")
    return label + box + indent(content, " " * len(label)).lstrip(" ")


def _table(rows: list[list[Json]]) -> str:
    """A cell that spans others is followed by empty ones, so that each value stays under its heading."""
    grid: dict[tuple[int, int], str] = {}
    for row, cells in enumerate(rows):
        column = 0
        for cell in cells:
            while (row, column) in grid:
                column += 1
            for down in range(min(cell.get("rowspan", 1), len(rows) - row)):
                grid |= {(row + down, column + right): "" for right in range(cell.get("colspan", 1))}
            grid[row, column] = _inline(cell.get("text")).replace("|", "\\|").replace("\n", "<br>")
    columns = range(max((column + 1 for _, column in grid), default=0))
    lines = [[grid.get((row, column), "") for column in columns] for row in range(len(rows))]
    if rows and any(cell.get("is_header") for cell in rows[0]):
        lines.insert(1, ["---" for _ in columns])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
