"""The parts of an ask that must be read before it is allowed. Each knows which of its rows were never on the screen."""

from rich.cells import cell_len, chop_cells
from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual.geometry import Region, Size
from textual.strip import Strip
from textual.widget import Widget
from textual.widgets import Static

from gateway.text import wrapping
from gateway.tui import words

COLOURS = {"added": words.GREEN, "removed": words.RED, "marker": words.GREY}
# Begins the further rows of a long line, so that none can pose as an added or a removed line.
CONTINUED = "↪"


class MustRead(Widget):
    def __init__(self, *, id: str) -> None:
        super().__init__(id=id)
        self._painted: set[int] = set()
        self._painted_width = 0
        self._was_read = False

    def begin(self) -> None:
        self._painted, self._was_read = set(), False

    def render_lines(self, crop: Region) -> list[Strip]:
        """Textual asks only for the rows that it is about to paint."""
        if self.size.width != self._painted_width:  # the rows now break in other places
            self._painted, self._painted_width = set(), self.size.width
        self._painted.update(crop.line_range)
        self._was_read = self._was_read or len(self._painted) >= self.size.height > 0
        return super().render_lines(crop)

    def unseen_rows(self) -> list[int]:
        """Counted from the top of the pane. A blank row hides nothing."""
        rows = () if self._was_read else range(self.size.height)
        top = self.virtual_region.y
        return [top + row for row in rows if row not in self._painted and self.row_text(row).strip()]

    def row_text(self, row: int) -> str:
        return self.render_line(row).text


class RequestText(MustRead, Static):
    def show(self, text: Text) -> None:
        self.update(text)
        self.begin()


class DetailText(MustRead):
    """Draws only the rows in view, since there may be a hundred thousand."""

    def __init__(self, *, id: str) -> None:
        super().__init__(id=id)
        self._lines: list[tuple[str, str]] = []
        self._rows: list[tuple[str, str]] = []
        self._width = 0

    def show(self, lines: list[tuple[str, str]]) -> None:
        self._lines, self._rows, self._width = lines, [], 0
        self.begin()
        self.refresh(layout=True)

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        if width != self._width:
            self._rows = [(kind, row) for kind, line in self._lines for row in self._broken(line, max(width, 4))]
            self._width = width
        return len(self._rows)

    def _broken(self, line: str, width: int) -> list[str]:
        if cell_len(line) <= width:
            return [line]
        first, *further = chop_cells(line, width - len(CONTINUED))
        return [first, *(CONTINUED + row for row in further)]

    def row_text(self, row: int) -> str:
        return self._rows[row][1]

    def render_line(self, y: int) -> Strip:
        kind, row = self._rows[y] if y < len(self._rows) else ("plain", "")
        style = self.rich_style + Style(color=COLOURS.get(kind))
        return Strip([Segment(row, style)]).adjust_cell_length(self.size.width, style)


class ProseText(MustRead):
    """Styled lines that break between words. It too draws only the rows in view."""

    def __init__(self, *, id: str) -> None:
        super().__init__(id=id)
        self._lines: list[tuple[Text, Text]] = []
        self._rows: list[Text] = []
        self._starts: list[int] = []
        self._width = 0

    def show(self, lines: list[Text]) -> None:
        self.show_with_margins([(Text(), line) for line in lines])

    def show_with_margins(self, lines: list[tuple[Text, Text]]) -> None:
        """Every row of a line begins with its margin."""
        self._lines, self._rows, self._starts, self._width = lines, [], [], 0
        self.set_class(not lines, "empty")
        self.begin()
        self.refresh(layout=True)

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        self._lay_out(width)
        return len(self._rows)

    def _lay_out(self, width: int) -> None:
        if width != self._width:
            self._rows, self._starts, self._width = [], [], width
            for margin, line in self._lines:
                self._starts.append(len(self._rows))
                rows = wrapping.rows(line, max(width - margin.cell_len, 4))
                self._rows += (Text.assemble(margin, row) for row in rows)

    def row_of(self, line: int) -> int:
        return self._starts[line] if line < len(self._starts) else 0

    def row_text(self, row: int) -> str:
        return self._rows[row].plain if row < len(self._rows) else ""

    def render_line(self, y: int) -> Strip:
        self._lay_out(self.size.width)
        segments = self._rows[y].render(self.app.console) if y < len(self._rows) else ()
        strip = Strip(Segment.apply_style(segments, self.rich_style))
        return strip.adjust_cell_length(self.size.width, self.rich_style)
