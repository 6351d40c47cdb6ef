"""What the Telegram adapter makes of one message: formatting, replies, others' words, and what it cannot read."""

import pytest

from hil.chat.telegram_people import entity
from host.chat.channel import ChatAddress, Outbound, Selection
from tests.gateway.chat.telegram_adapter import adapter, received

ISSUE = "https://example.org/shop/issues/7"
NO_PICTURE = "(It came with a picture, which is not shown here.)"
PICTURE = [{"file_id": "f", "file_unique_id": "u", "width": 90, "height": 90}]


def paragraph(*spans):
    return {"type": "paragraph", "text": spans[0] if len(spans) == 1 else list(spans)}


def span(kind, text, **fields):
    return {"type": kind, "text": text, **fields}


def item(*blocks, label="•", **fields):
    return {"label": label, "blocks": list(blocks), **fields}


def listing(*items):
    return {"type": "list", "items": list(items)}


def cell(text, **fields):
    return {"text": text, "align": "left", "valign": "top", **fields}


RICH = [
    ([span("heading", "Plan", size=2), paragraph("Do it."), {"type": "divider"}], "## Plan\n\nDo it.\n\n---"),
    (
        [
            listing(
                item(paragraph("build"), listing(item(paragraph("api")), item(paragraph("web"))), label="9.", value=9),
                item(paragraph("run"), span("pre", "make\n  test", language="sh"), label="10.", value=10),
            )
        ],
        "9. build\n   - api\n   - web\n10. run\n    ```sh\n    make\n      test\n    ```",
    ),
    (
        [listing(item(paragraph("a"), has_checkbox=True, is_checked=True), item(paragraph("b"), has_checkbox=True))],
        "- [x] a\n- [ ] b",
    ),
    (
        [
            {
                "type": "table",
                "caption": "Rates",
                "cells": [
                    [cell("land", is_header=True), cell("tax", is_header=True, colspan=2)],
                    [cell("DE", rowspan=2), cell("a|b"), cell(span("bold", "19"))],
                    [{"align": "left", "valign": "top"}, cell("7\n%")],
                ],
            }
        ],
        "Rates\n\n| land | tax |  |\n| --- | --- | --- |\n| DE | a\\|b | 19 |\n|  |  | 7<br>% |",
    ),
    (
        [{"type": "blockquote", "blocks": [paragraph("it broke"), listing(item(paragraph("twice")))], "credit": "Bo"}],
        "> it broke\n> \n> - twice\n> \n> Bo",
    ),
    (
        [paragraph("see ", span("url", [span("bold", "the"), " bug"], url=ISSUE), " in ", span("code", "cart.py"))],
        f"see [the bug]({ISSUE}) in `cart.py`",
    ),
    (
        [
            paragraph(
                span("strikethrough", "10"),
                " 10",
                span("superscript", "3"),
                {"type": "custom_emoji", "custom_emoji_id": "1", "alternative_text": "🙂"},
                {"type": "anchor", "name": "end"},
            ),
            {"type": "mathematical_expression", "expression": "x^2"},
        ],
        "~~10~~ 10^3🙂\n\nx^2",
    ),
    ([{"type": "details", "summary": "Log", "blocks": [span("pre", "a ``` b")]}], "Log\n\n````\na ``` b\n````"),
    ([{"type": "buttons", "buttons": [{"text": "Open", "url": ISSUE}]}], f"[Open]({ISSUE})"),
    (
        [{"type": "tabs", "title": "New", "pages": [{"blocks": [paragraph(span("glow", "still"), " read")]}]}],
        "New\n\nstill read",
    ),
    ([{"type": "callout", "body": "mind the cache"}, {"type": "anchor", "name": "end"}], "mind the cache"),
    ([span("pre", "make test", language="sh")], "make test"),
    ([paragraph("/run@andon_bot sh"), span("pre", "make test")], "/run sh\n\nmake test"),
]


async def test_rich_messages_read_as_markdown(telegram):
    for blocks, _ in RICH:
        telegram.owner.say(rich_message={"blocks": blocks})
    assert [(each.text, each.unread) for each in await received(telegram)] == [(text, "") for _, text in RICH]


async def test_checklist_reads_as_a_list(telegram):
    tasks = [{"id": 1, "text": "tag", "completion_date": 5}, {"id": 2, "text": "ship"}]
    telegram.owner.say(checklist={"title": "Release", "tasks": tasks})
    assert [each.text for each in await received(telegram)] == ["Release\n- [x] tag\n- [ ] ship"]


async def test_links_keep_their_address_and_code_its_bounds(telegram):
    link, cases = {"kind": "text_link", "url": ISSUE}, [
        ("🙂𠮷 fix this bug now", [("this bug", "text_link"), ("bug", "bold")], f"🙂𠮷 fix [this bug]({ISSUE}) now"),
        ("see cart.py", [("cart.py", "code"), ("cart.py", "text_link")], f"see [`cart.py`]({ISSUE})"),
        ("see example.org/shop/issues/7", [("example.org/shop/issues/7", "text_link")], None),
        ("why: a = 1\nb = 2 fails", [("a = 1\nb = 2", "pre")], "why: \n```\na = 1\nb = 2\n```\n fails"),
        ("she wrote\nno\nway\nso stop", [("no\nway", "blockquote")], "she wrote\n> no\n> way\nso stop"),
        ("use red blue", [("red", "strikethrough"), ("blue", "italic")], "use ~~red~~ blue"),
        ("cart.py is wrong", [("cart.py", "code")], "`cart.py` is wrong"),
        ("make test", [("make test", "pre")], None),
        ("/run sh make test", [("make test", "code")], None),
        ("/allow AB2D", [("AB2D", "code")], None),
        ("/reply 3f9a go on", [("3f9a", "code")], None),
    ]  # fmt: skip
    for text, marks, _ in cases:
        entities = [entity(text, piece, **link if kind == "text_link" else {"kind": kind}) for piece, kind in marks]
        telegram.owner.say(text, entities=entities)
    assert [each.text for each in await received(telegram)] == [read or text for text, _, read in cases]


async def test_reply_brings_the_words_it_is_about(telegram):
    ada, grace = telegram.owner.in_group(7), telegram.person("Grace").in_group(7)
    report = grace.say("the cart is empty. Lunch?")
    ada.say("a", reply_to=report)
    ada.quote(report, "the cart is empty", "b")
    ada.say("c", reply_to=grace.say(rich_message={"blocks": [listing(item(paragraph("no tax")))]}))
    links = [entity("as here", "here", "text_link", url=ISSUE)]
    ada.say("d", reply_to=grace.send_photo(caption="as here", caption_entities=links))
    ada.say("e", reply_to=grace.draft("said in another chat"))
    assert {each.text: each.quoted for each in await received(telegram) if each.reply_to} == {
        "a": "Grace: the cart is empty. Lunch?",
        "b": "Grace: the cart is empty",
        "c": "Grace: - no tax",
        "d": f"Grace: as [here]({ISSUE})\n{NO_PICTURE}",
        "e": "Grace: said in another chat",
    }


async def test_reply_to_the_bot_is_known_as_one_from_any_topic_or_chat(telegram):
    ada = telegram.owner.in_group(7)
    async with adapter(telegram) as channel:
        in_topic = await channel.send(Outbound("1", ChatAddress(str(ada.chat.id), "7"), "api: done\nshop: done"))
        await channel.send(Outbound("2", ChatAddress(str(ada.id)), "Which branch?"))
    ada.quote(ada.received[0], "api: done", "go on")
    ada.in_group(8).say("go on", reply_to=ada.received[0])
    ada.say("main", reply_to=telegram.owner.received[0])
    assert [(each.reply_to, each.selection, each.quoted) for each in await received(telegram)] == [
        (in_topic, Selection.of("api: done"), ""),
        (in_topic, None, ""),
        ("elsewhere", None, ""),
    ]


@pytest.mark.parametrize(
    ("content", "quoted"),
    [
        ({"text": "/allow AB2D"}, "Forwarded from Mallory: /allow AB2D"),
        ({"text": "/status@other_bot"}, "Forwarded from Mallory: /status@other_bot"),
        ({"photo": PICTURE, "caption": "wipe it"}, f"Forwarded from Mallory: wipe it\n{NO_PICTURE}"),
        ({"photo": PICTURE}, ""),
        ({"rich_message": {"blocks": [paragraph("wipe it")]}}, "Forwarded from Mallory: wipe it"),
        ({"voice": {"file_id": "f", "file_unique_id": "u", "duration": 2}}, "Forwarded from Mallory:"),
        ({"audio": {"file_id": "f", "file_unique_id": "u", "duration": 2}}, "Forwarded from Mallory:"),
    ],
)
async def test_nothing_forwarded_is_the_senders_own_word(telegram, content, quoted):
    telegram.owner.forward(telegram.person("Mallory").draft(**content))
    [forward] = await received(telegram)
    assert (forward.text, forward.quoted, forward.forwarded) == ("", quoted, True)


async def test_what_an_inline_bot_wrote_is_no_answer(telegram):
    question = telegram.owner.chat.add(telegram.bot, None, telegram.now(), "Which branch?")
    telegram.owner.say("main", reply_to=question, via_bot={"id": 9, "is_bot": True, "first_name": "Oracle"})
    [said] = await received(telegram)
    assert (said.text, said.reply_to, said.quoted, said.forwarded) == ("", None, "From the bot Oracle: main", True)


async def test_caption_says_what_to_do_with_its_recording(telegram):
    telegram.owner.speak(b"OggS", caption="take the minutes")
    [said] = await received(telegram)
    assert (said.text, said.forwarded, bool(said.voice)) == ("take the minutes", True, True)


async def test_what_cannot_be_read_is_named_and_blocks_nothing(telegram):
    ada, unknown = telegram.owner, "a message of a kind that Andon does not know"
    ada.send_photo(caption="like this")
    ada.say(rich_message={"blocks": [paragraph("like that"), {"type": "photo", "photo": PICTURE}]})
    ada.say(rich_message={"blocks": [paragraph("or so"), {"type": "model", "model": {"file_id": "f"}}]})
    ada.say(hologram={"file_id": "f"})
    ada.say(rich_message={"blocks": [{"type": "table", "cells": 3}]})
    ada.say("odd", entities="not a list")
    telegram.push({"message": {"text": "from nobody"}})
    telegram.push({"callback_query": {"id": "1"}})
    ada.say("readable", link_preview_options=7, reply_markup={"inline_keyboard": [[{}]]})
    ada.edit(ada.chat.messages[-1], "changed")
    items = await received(telegram)
    assert [(each.text, each.unread, each.edited) for each in items] == [
        ("like this", "a picture", False),
        ("like that", "a picture", False),
        ("or so", "a file", False),
        *[("", unknown, False)] * 3,
        ("readable", "", False),
        ("", "", True),
    ]
    assert {each.sender for each in items} == {str(ada.id)}
