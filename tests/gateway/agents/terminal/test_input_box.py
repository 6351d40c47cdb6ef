"""Screens as tmux captured them from the real CLIs, cut down to the rows around the cursor."""

import pytest

from gateway.agents.registry import CLIS
from gateway.agents.terminal.input_box import holds_only, read, rows_of

RULE, DIM_RULE, MARK = "\x1b[38;5;244m────\x1b[39m", "\x1b[2m────", "❯\N{NO-BREAK SPACE}"
GEMINI_EMPTY = (
    "\x1b[39m\x1b[48;5;240m \x1b[38;5;183m> \x1b[7m\x1b[39m \x1b[0m\x1b[38;5;248m Type your message or @path/to/file"
)


def seen(cli, lines, cursor, is_cursor_shown=True):
    return read(CLIS[cli].input_box, rows_of(lines), cursor, is_cursor_shown)


@pytest.mark.parametrize(
    ("cli", "lines", "column", "draft"),
    [
        ("claude", [RULE, f"{MARK}\x1b[7m", RULE], 2, ""),
        ("claude", [RULE, f"{MARK}\x1b[7mr\x1b[0;2m\x1b[39m\x1b[49mun the linter", f"\x1b[0m{RULE}"], 2, ""),
        ("claude", [RULE, f"{MARK}\x1b[7mh\x1b[0m\x1b[39m\x1b[49mi there", RULE], 2, "hi there"),
        ("claude", [RULE, f"{MARK}\x1b[7mh\x1b[0m", RULE], 2, "h"),
        ("claude", [RULE, f"{MARK}\x1b[38;2;2;2;2mcoloured\x1b[38;5;2m too", RULE], 2, "coloured too"),
        ("claude", [RULE, f"{MARK}\x1b[7m \x1b[0m", "  second line", RULE], 2, "\n  second line"),
        ("claude", [RULE, f"{MARK}   \x1b[7m", RULE], 5, " "),
        ("gemini", ["▄▄▄", GEMINI_EMPTY, "▀▀▀"], 3, ""),
        ("gemini", ["▄▄▄", " > \x1b[7mh\x1b[0mi there", "▀▀▀"], 3, "hi there"),
        ("copilot", [DIM_RULE, "\x1b[0m\x1b[39m\x1b[49m❯", DIM_RULE], 2, ""),
        ("copilot", [DIM_RULE, "\x1b[0m\x1b[39m\x1b[49m❯ hi there", DIM_RULE], 2, "hi there"),
        ("codex", [RULE, "\x1b[1m›\x1b[0m \x1b[2mAsk Codex to do anything\x1b[0m", RULE], 2, ""),
        ("codex", [RULE, "\x1b[1m›\x1b[0m hi there", RULE], 2, "hi there"),
    ],
)
def test_a_placeholder_is_no_draft_and_all_else_is_one(cli, lines, column, draft):
    assert seen(cli, lines, (column, 1)) == (draft, False)


@pytest.mark.parametrize(
    ("cli", "lines", "cursor", "is_cursor_shown"),
    [
        ("claude", [RULE, "!\N{NO-BREAK SPACE}\x1b[7m", RULE], (2, 1), False),
        ("claude", [RULE, " Do you want to proceed?", " ❯ 1. Yes", "   2. No"], (1, 2), False),
        ("claude", [RULE, "❯ \x1b[7md\x1b[0;2mescribe a task for a new session", RULE], (2, 1), False),
        ("claude", [RULE, MARK, RULE, "$"], (2, 3), True),
        ("gemini", ["▄▄▄", " !   Type your shell command", "▀▀▀"], (3, 1), False),
        ("gemini", ["▄▄▄", " > run it", "▀▀▀", "│ ● 1. Allow once │", "╰────╯", ""], (0, 5), False),
        ("copilot", ["╭────╮", "│ ❯ 1. Yes │", "╰────╯"], (11, 2), False),
        ("codex", ["", "› 1. Yes, proceed (y)", "  2. No (esc)", "", "  Press enter to confirm"], (2, 1), False),
        ("codex", [RULE, "\x1b[1m\x1b[38;5;9m!\x1b[0m", RULE], (2, 1), True),
    ],
)
def test_shell_mode_dialogs_and_what_a_program_left_behind_are_no_box(cli, lines, cursor, is_cursor_shown):
    assert seen(cli, lines, cursor, is_cursor_shown) is None


def test_an_agent_s_own_words_about_esc_are_no_running_turn():
    box = [RULE, MARK, RULE]
    assert seen("claude", ["", *box, "  ⏸ manual mode on · esc to interrupt"], (2, 2)).is_busy
    assert not seen("claude", ["● Press esc to interrupt", *box, "  ? for shortcuts"], (2, 2)).is_busy


@pytest.mark.parametrize(
    ("draft", "is_ours"),
    [
        ("run the\n  tests 你好", True),
        ("tests 你好 ↑", True),
        ("[Pasted text #1 +199 lines]", True),
        ("rm run the tests 你好", False),
        ("rm [Pasted text #1 +199 lines]", False),
        ("run the", False),
        ("/", False),
    ],
)
def test_enter_is_only_for_a_box_that_shows_the_text_and_nothing_else(draft, is_ours):
    assert holds_only(CLIS["claude"].input_box, draft, "run the\ttests 你好") == is_ours
