"""Diffs as an ask holds them: a line that begins with "+" or "-" is a changed line, and nothing else is.

The hook imports this, so it loads nothing before it is needed.
"""

MARKER = "@@"
CONTEXT_LINES = 3
_GIT_NOISE = ("diff --git ", "index ", "Index: ", "=" * 20)


def between(old: str, new: str) -> str:
    """Only a line feed ends a line, so that a change of any other separator shows as a change."""
    from difflib import unified_diff

    if all(text.endswith("\n") for text in (old, new) if text):
        before, after = (text.split("\n")[:-1] for text in (old, new))
    else:
        before, after = (text.split("\n") if text else [] for text in (old, new))
    lines = list(unified_diff(before, after, n=CONTEXT_LINES, lineterm=""))[2:]
    # The texts may be pieces of a file, and line numbers within a piece would mislead.
    return "\n".join(MARKER if line.startswith(MARKER) else line for line in lines)


def without_headers(diff: str) -> str:
    """Take a unified diff's `---` and `+++` lines out. Where there are several files, a marker names each."""
    lines = diff.split("\n")
    kept: list[str] = []
    names: list[int] = []
    old_left = new_left = at = 0
    while at < len(lines):
        line, in_hunk = lines[at], old_left > 0 or new_left > 0
        at += 1
        if line.startswith(f"{MARKER} -"):
            old_left, new_left = _lengths(line)
        elif in_hunk:
            old_left -= not line.startswith(("+", "\\"))
            new_left -= not line.startswith(("-", "\\"))
        elif _is_header(lines[at - 1 : at + 2]):
            old_name, new_name = (each[4:].partition("\t")[0] for each in lines[at - 1 : at + 1])
            names.append(len(kept))
            line, at = f"{MARKER} {old_name if new_name.endswith('/dev/null') else new_name}", at + 1
        elif line.startswith(_GIT_NOISE):
            continue
        kept.append(line)
    if len(names) == 1:
        del kept[names[0]]
    return "\n".join(kept).strip("\n")


def is_context(line: str) -> bool:
    """Whether it only says where in a file the changes are."""
    return line in ("", MARKER, "*** Begin Patch", "*** End Patch") or line.startswith((" ", f"{MARKER} -"))


def looks_like_one(text: str) -> bool:
    """For a sender that does not say. A list of "- " items is none."""
    lines = text.split("\n")
    signs = {line[:1] for line in lines} - {"", " "}
    return signs == {"+", "-"} or any(line.startswith(MARKER) for line in lines)


def _is_header(lines: list[str]) -> bool:
    """A file with no changed line, such as an empty new one, has no hunk after its header."""
    starts = [line[:4] for line in lines]
    return starts[:2] == ["--- ", "+++ "] and not "".join(starts[2:]).startswith(("+", "-", " "))


def _lengths(marker: str) -> tuple[int, int]:
    """Of a hunk's two sides, from `@@ -7,3 +7,4 @@`."""
    try:
        old, new = (int(side.partition(",")[2] or 1) for side in marker.split()[1:3])
    except ValueError:
        return 0, 0
    return old, new
