import pytest

from gateway.cli import output_printer
from gateway.text import colours


def redrawn(text):
    reader = colours.reader()
    reader.feed(text, last=True)
    return colours.as_ansi(colours.drawn(reader.unfinished()))


@pytest.mark.parametrize(
    ("code", "safe"),
    [
        ("1;31", "1;31"),
        ("92", "32"),
        ("90", "2"),
        ("38;5;208", "33"),
        ("38;2;30;60;250", "34"),
        ("30;42", "7;32"),
        ("31;41", "7;31"),
        ("8;4;5", "4"),
    ],
)
def test_a_colour_is_drawn_in_the_terminal_s_own_palette(code, safe):
    assert redrawn(f"a\x1b[{code}mb\x1b[mc") == f"a\x1b[{safe}mb\x1b[0mc"


@pytest.mark.parametrize("code", ["8", "30", "97", "30;40", "38;5;232", "38;2;17;21;27", "38;5", "999", "38:5:0"])
def test_no_text_hides_in_the_background(code):
    assert redrawn(f"\x1b[{code}msecret") == "secret"


def test_a_pipe_gets_an_emoji_that_came_in_halves_and_all_of_an_endless_line(capsys):
    printer, long = output_printer.OutputPrinter(), "x" * (output_printer.MAX_OPEN_LINE_CHARS + 1)
    for piece in ("👩\u200d", "💻\r", "\n", long, "y\n"):
        printer.add(piece)
    assert capsys.readouterr().out == f"👩\u200d💻\n{long}y\n"


def test_a_terminal_has_its_unfinished_line_redrawn_unless_that_has_wrapped(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "10")
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    printer = output_printer.OutputPrinter()
    for piece in ("10%\r", "20%\x1b[", "K", " and much more", "\rdone"):
        printer.add(piece)
    printer.add("", last=True)
    assert capsys.readouterr().out == "10%\r\x1b[K20% and much more\ndone\n"
