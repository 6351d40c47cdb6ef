"""The gateway's own check of each press, which must hold even if a node's firmware checks nothing."""

import pytest

from firmware.lib import wire
from gateway.nodes.ask_progress import MAX_ALLOWABLE_BYTES, AskProgress, PressRefused
from gateway.nodes.messages import Press
from tests.gateway.nodes.desk import a_node, a_session, an_ask

CONSOLE = a_node()
BLIND, TRUSTED_BLIND = (a_node(has_screen=False, blind_allow=allowed) for allowed in (False, True))


def begin(ask, node=CONSOLE):
    return AskProgress.begin(ask, a_session(), node, now=0)


def verdict(reading, button="approve", after_s=10, node=CONSOLE, **fields):
    digest = wire.page_digest(reading.ask.id, reading.page, reading.pages[reading.page])
    press = Press(type="press", id=1, button=button, **{"ask": reading.ask.id, "digest": digest, "held_ms": 0} | fields)
    try:
        return reading.judge(press, node, reading.sent_at + after_s)
    except PressRefused as refusal:
        return str(refusal)


def read_through(reading):
    """Return the lines seen on the way to the last page."""
    while verdict(reading) == "turn":
        reading.turn(reading.sent_at + 10)
    return [line for page in reading.pages[: reading.page + 1] for line in page]


@pytest.mark.parametrize(("button", "decision"), [("approve", "allow"), ("deny", "deny")])
def test_press_counts_only_after_time_to_read(button, decision):
    assert [verdict(begin(an_ask()), button, after_s) for after_s in (0, 0.45, 0.5)] == ["too soon"] * 2 + [decision]


@pytest.mark.parametrize("button", ["approve", "deny"])
def test_press_for_another_ask_or_text_answers_nothing(button):
    reading = begin(an_ask())
    assert verdict(reading, button, ask="an earlier one") == "too late"
    assert verdict(reading, button, digest=wire.page_digest(reading.ask.id, 0, ["make tests"])) == "it changed"


def test_only_the_last_page_allows_and_every_page_denies():
    reading, seen = begin(an_ask("x" * 200)), []
    for _ in range(3):
        seen.append((reading.footer(CONSOLE), verdict(reading), verdict(reading, "deny")))
        reading.turn(0)
    assert seen == [
        ("L3 Bash    1/3 >", "turn", "deny"),
        ("L3 Bash    2/3 >", "turn", "deny"),
        ("L3 Bash   allow?", "allow", "deny"),
    ]


def test_page_can_be_neither_skipped_nor_hurried():
    reading = begin(an_ask("x" * 160))
    first, second = (wire.page_digest(reading.ask.id, number, page) for number, page in enumerate(reading.pages))
    assert verdict(reading, digest=second) == "it changed"
    reading.turn(now=60)
    assert reading.sent_at == 60
    assert verdict(reading, digest=first) == "it changed"
    assert verdict(reading, after_s=0.3) == "too soon"


def test_l4_takes_a_hold_that_began_after_time_to_read():
    reading = begin(an_ask(risk="L4"))
    assert reading.footer(CONSOLE) == "L4 Bash  hold 2s"
    assert [verdict(reading, held_ms=ms) for ms in (0, 1999, 2000)] == ["hold it longer", "hold it longer", "allow"]
    assert verdict(reading, after_s=2.3, held_ms=2000) == "too soon"
    assert verdict(reading, "deny") == "deny"


def test_l4_pages_turn_without_a_hold():
    reading = begin(an_ask("x" * 100, risk="L4"))
    assert reading.hold_ms(CONSOLE) == 0
    read_through(reading)
    assert reading.hold_ms(CONSOLE) == wire.L4_HOLD_MS


@pytest.mark.parametrize("text", ["x" * MAX_ALLOWABLE_BYTES, "说" * 341 + "x"], ids=["ascii", "chinese"])
def test_one_kib_can_be_read_whole_and_allowed_but_a_byte_more_only_denied(text):
    reading = begin(an_ask(text))
    assert "".join(read_through(reading)) == text
    assert verdict(reading) == "allow"

    reading = begin(an_ask("xx" + text[:-1]))
    assert "".join(read_through(reading)).endswith("...")
    assert reading.footer(CONSOLE) == "L3 deny only"
    assert (verdict(reading, held_ms=5000), verdict(reading, "deny")) == ("too long here", "deny")


def test_an_edit_is_allowed_only_after_its_changed_lines():
    diff = "@@\n import ssl\n-VERIFY_TLS=True\n+VERIFY_TLS=False\n RETRIES=3"
    reading = begin(an_ask("edit config.py (+1 -1 lines)", tool="Edit", detail=diff, detail_kind="diff"))
    assert verdict(reading) == "turn"
    assert "".join(read_through(reading)).endswith("<LF>-VERIFY_TLS=True<LF>+VERIFY_TLS=False")
    assert verdict(reading) == "allow"


def test_a_file_too_long_to_show_says_so_at_once_and_is_only_denied():
    reading = begin(an_ask("write a.txt (2000 bytes)", tool="Write", detail="x" * 2000, detail_kind="content"))
    assert reading.footer(CONSOLE).startswith("too long")
    read_through(reading)
    assert (verdict(reading), verdict(reading, "deny")) == ("too long here", "deny")


@pytest.mark.parametrize(
    ("place", "others", "heading"),
    [
        ({"folder": "/work/shop"}, [], ["0 shop       %12", "claude fix"]),
        ({"folder": "/work/shop"}, ["/work/shop", "/work/shop/.andon/worktrees/a"], ["0 shop       %12", "claude fix"]),
        ({"folder": "/work/shop/docs"}, [], ["0 shop/docs", "claude fix"]),
        ({"folder": "/work/shop/services/billing/db"}, [], ["0 ~es/billing/db", "claude fix"]),
        ({"folder": "/work/shop"}, ["/play/shop"], ["0 work/shop", "claude fix"]),
        ({"folder": "/work/api", "project": "api", "began_in": "/work/shop"}, [], ["0 api        %12", "claude fix"]),
        ({"folder": "/work/api/v2", "project": "api", "began_in": "/work/shop"}, [], ["0 api/v2", "claude fix"]),
    ],
)
def test_heading_names_the_folder_in_which_the_request_acts(place, others, heading):
    session = a_session(project_root="/work/shop", branch="main", terminal="tmux %12")
    slotted = [session, *(a_session(1, project_root=root) for root in others)]
    assert AskProgress.begin(an_ask(branch="fix", **place), session, CONSOLE, 0, slotted).heading == heading


def test_long_tool_name_is_read_with_the_text():
    assert (
        "".join(read_through(begin(an_ask("{}", tool="mcp__database__drop_table")))) == "mcp__database__drop_table: {}"
    )


def test_question_cannot_be_allowed():
    reading = begin(an_ask("Which one?", risk=None, kind="question"))
    assert (verdict(reading), verdict(reading, "deny")) == ("needs words", "deny")


def test_dead_screen_may_only_deny_even_with_blind_allow():
    node = a_node(blind_allow=True)
    reading = begin(an_ask(), node)
    nothing = wire.page_digest(reading.ask.id, 0, [])
    assert verdict(reading, node=node, digest=nothing, held_ms=3000) == "cannot be seen"
    assert verdict(reading, "deny", node=node, digest=nothing) == "deny"


@pytest.mark.parametrize(
    ("node", "ask", "held_ms", "expected"),
    [
        (BLIND, an_ask(risk="L1"), 3000, "cannot be seen"),
        (TRUSTED_BLIND, an_ask(risk="L1"), 1000, "allow"),
        (TRUSTED_BLIND, an_ask(risk="L3"), 1000, "allow"),
        (TRUSTED_BLIND, an_ask(risk="L3"), 999, "hold it longer"),
        (TRUSTED_BLIND, an_ask(risk="L4"), 3000, "cannot be seen"),
        (TRUSTED_BLIND, an_ask("x" * 1025), 3000, "too long here"),
        (TRUSTED_BLIND, an_ask(risk=None, kind="question"), 3000, "needs words"),
    ],
)
def test_node_without_a_screen(node, ask, held_ms, expected):
    reading = begin(ask, node)
    assert verdict(reading, node=node, held_ms=held_ms) == expected
    assert verdict(reading, "deny", node=node) == "deny"


def a_plan(markdown):
    return an_ask("Split it", None, "ExitPlanMode", "plan", markdown, detail_kind="markdown")


def test_a_question_lists_its_options_and_says_where_it_is_answered():
    options = [{"label": label, "description": "left out"} for label in ("Postgres", "SQLite")]
    asked = [{"question": "Which DB?", "multiple": False, "options": options, "free_text": True}]
    reading = begin(an_ask("Which DB?", None, "AskUserQuestion", "question", questions=asked))
    assert read_through(reading) == ["Which DB?", "1. Postgres", "2. SQLite"]
    assert (reading.footer(CONSOLE), verdict(reading)) == ("answer elsewhere", "needs words")


def test_a_plan_is_approved_only_after_all_its_lines():
    steps = [f"{number}. A step" for number in range(1, 8)]
    reading = begin(a_plan("# Split it\n\n" + "\n".join(steps)))
    assert reading.footer(CONSOLE) == "plan       1/2 >"
    assert read_through(reading) == ["# Split it", *steps]
    assert (reading.footer(CONSOLE), verdict(reading)) == ("plan    approve?", "allow")


def test_a_long_plan_says_so_at_once_and_is_only_sent_back():
    reading = begin(a_plan("# Split it\n" + "A step\n" * MAX_ALLOWABLE_BYTES))
    assert reading.footer(CONSOLE).startswith("too long")
    read_through(reading)
    assert reading.footer(CONSOLE) == "plan deny only"
    assert (verdict(reading), verdict(reading, "deny")) == ("too long here", "deny")


def test_no_plan_is_approved_unseen():
    reading = begin(a_plan("# Split it"), TRUSTED_BLIND)
    assert verdict(reading, node=TRUSTED_BLIND, held_ms=3000) == "cannot be seen"
