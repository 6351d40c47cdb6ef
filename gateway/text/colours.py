"""A program's colours, reduced to those in which no text can hide."""

from functools import lru_cache

from rich.ansi import AnsiDecoder
from rich.color import Color, ColorType
from rich.style import Style
from rich.text import Text

from host.base.escaping import spelt
from host.base.terminal_lines import TerminalLines

# Less of a difference between red, green and blue than this is a grey.
MIN_CHROMA = 48


def reader() -> TerminalLines[Style]:
    return TerminalLines(Style.null(), _recolour)


def drawn(line: list[tuple[Style, str]]) -> Text:
    return Text.assemble(*((spelt(run), _legible(pen)) for pen, run in line))


def as_ansi(text: Text) -> str:
    """For text whose spans do not overlap. Each colour ends where its span does."""
    parts, position = [], 0
    for start, end, style in text.spans:
        pen = style if isinstance(style, Style) else Style.parse(style)
        parts += [text.plain[position:start], pen.render(text.plain[start:end])]
        position = end
    return "".join([*parts, text.plain[position:]])


@lru_cache(maxsize=1024)
def _recolour(pen: Style, code: str) -> Style:
    decoder = AnsiDecoder()
    decoder.style = pen
    decoder.decode_line(f"\x1b[{code}m")
    return decoder.style


@lru_cache(maxsize=1024)
def _legible(pen: Style) -> Style:
    """Only one colour is ever set, and never black, white or a grey, any of which may be the terminal's background.

    A background is drawn as reverse video, so the text on it has a colour that the writer did not choose.
    """
    background = _hue(pen.bgcolor)
    is_grey = pen.color is not None and pen.color.number == 8
    return Style(
        color=background or _hue(pen.color),
        reverse=bool(background or pen.reverse) or None,
        dim=pen.dim or is_grey or None,
        bold=pen.bold or None,
        italic=pen.italic or None,
        underline=pen.underline or None,
    )


def _hue(colour: Color | None) -> Color | None:
    """The nearest of red, green, yellow, blue, magenta and cyan, as the terminal's own palette has them."""
    if colour is None or colour.type is ColorType.DEFAULT:
        return None
    channels = colour.get_truecolor()
    low, high = min(channels), max(channels)
    if high - low < MIN_CHROMA:
        return None
    return Color.from_ansi(sum(1 << bit for bit, level in enumerate(channels) if 2 * level > low + high))
