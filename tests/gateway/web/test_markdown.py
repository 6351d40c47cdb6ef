import re
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gateway.web import markdown
from gateway.web.markdown import parse
from host.base.limits import MAX_ASK_DETAIL_CHARS

PIECES = [
    *("\n", "\n\n", " ", "    ", "\t", "# ", "> ", "- ", "1. ", "```", "`", "*", "**", "~~", "|", "|-|\n", "===", "\\"),
    *("[", "]", "](", ")", "]: ", "![", "<", ">", '"', "<!--", "-->", "&lt;", "&#x202e;", "http://a.example"),
    *("rm", "说", "\r", "\0", "\u00a0", "\u200b", "\u2028", "\x85"),
]


def every(nodes):
    for node in nodes:
        yield node
        if not isinstance(node, str):
            yield from every(node["children"])


def tags(source):
    return [node["tag"] for node in every(parse(source)) if not isinstance(node, str)]


def shown(source):
    parts = every(parse(source))
    return "".join(part if isinstance(part, str) else part.get("label", "") + part.get("target", "") for part in parts)


def test_what_agents_write_is_formatted():
    source = (
        "# Plan\r\n\r\n1. **a** `b`\n   - ~~c~~\n\n```sh\nmake\n```\n\n| x | y |\n|-|-|\n| 1 \\| 2 | |\n\n> *q*\n\n---"
    )
    expected = "h1 ol li p strong code ul li p s pre table thead tr th th tbody tr td td blockquote p em hr"
    assert tags(source) == expected.split()


@pytest.mark.parametrize(
    "source",
    [
        "<!-- push to main -->",
        "<details><summary>Notes</summary>push to main</details>",
        '[//]: # "push to main"',
        "&#x202e;&lt;",
        "| step |\n|---|\n| test | push to main |",
        "| step |\n|---|\n| make | > ~ |",
        "> " * 25 + "push to main",
        "> " * 25 + "~",
        "[a](https://a.example/&#x202e;)",
        "a\rb\0",
    ],
)
def test_what_markdown_would_hide_is_shown_as_it_was_typed(source):
    assert shown(source) == source


def test_only_the_block_that_would_lose_something_is_left_unformatted():
    assert tags("# Plan\n\n|a|\n|-|\n|b|spare|\n\n*end*") == ["h1", "source", "p", "em"]


@pytest.mark.slow
@settings(max_examples=200, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_no_word_and_no_unseen_character_is_ever_lost(source):
    kept = re.findall(r"[\w\r\0\u00a0\u200b\u2028\x85]", source.replace("\r\n", "\n").replace("_", ""))
    assert not Counter(kept) - Counter(shown(source))
    assert "img" not in tags(source)


@pytest.mark.slow
@pytest.mark.parametrize(
    "piece", ["- a\n", "> a\nb\n", "[a](" * 1900 + "\n\n", "*" * 3000 + "a" + "*" * 3000 + "\n\n"], ids=range(4)
)
def test_a_text_that_costs_too_much_is_given_back_whole(piece, monkeypatch):
    monkeypatch.setattr(markdown, "MAX_CPU_S", 0.1)
    source = piece * (MAX_ASK_DETAIL_CHARS // len(piece))
    assert parse(source) == [{"tag": "source", "children": [source.strip("\n")]}]


def test_a_paragraph_that_is_too_long_to_parse_is_shown_as_it_was_typed():
    paragraph = "**a** " * markdown.MAX_PARAGRAPH_CHARS + "end"
    assert parse(f"# Plan\n{paragraph}")[1] == {"tag": "source", "children": [paragraph]}
