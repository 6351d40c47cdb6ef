"""WeChat draws a bot's text as Markdown, which could hide part of a command. In a code block it stays as it is."""

import re

# WeChat knows no escapes, and drops even the underscores within a word. Markdown also folds indentation.
MARKUP = re.compile(r"[*_`~\\|$]|<\S|\]\(|\]:|&#?\w+;|^\s*[#>]|\t| {2}", re.MULTILINE)
FENCED = re.compile(r"(`{3,}|~{3,})\n(.*?)(?:\n\1)?", re.DOTALL)


def literal(text: str) -> str:
    """At most doubles the text's length, and adds eight characters."""
    if not MARKUP.search(text):
        return text
    fence = min((mark * (max(map(len, [mark * 2, *re.findall(f"{mark}+", text)])) + 1) for mark in "`~"), key=len)
    return f"{fence}\n{text}\n{fence}"


def unfenced(text: str) -> str:
    """The text that `literal` was given. A quote may be cut short."""
    return found[2] if (found := FENCED.fullmatch(text)) else text
