"""The chosen job's output, with its colours, and with a progress bar redrawn in place."""

from collections import deque

from rich.segment import Segment
from rich.text import Text
from textual.geometry import Size
from textual.scroll_view import ScrollView
from textual.strip import Strip

from gateway.text import colours
from gateway.text.job_text import summary, usage
from gateway.tui import words
from gateway.tui.feed import KEPT_CHARS, OutputArrived, OutputSubscription
from host.replies.jobs import Job

MAX_LINES = 1000
MAX_LINE_CHARS = 2000


class OutputPane(ScrollView, can_focus=True):
    def __init__(self) -> None:
        super().__init__()
        self.reading: OutputSubscription | None = None
        self._attempt = 1
        self._reader = colours.reader()
        # Each finished line, with the rows that it takes at `_width`.
        self._kept: deque[tuple[Text, list[Text]]] = deque(maxlen=MAX_LINES)
        self._width = 80
        self._rows: list[Text] = []

    def begin(self, reading: OutputSubscription | None) -> None:
        self.reading, self._attempt, self._reader = reading, 1, colours.reader()
        self._kept.clear()
        self._lay_out(follows=True)

    def label(self, job: Job | None) -> None:
        self.border_title = Text(f"4 · {summary(job)[:300]}") if job else "4 · Output"
        self.border_subtitle = words.line(usage(job["usage"])) if job else None

    def add(self, output: OutputArrived) -> None:
        if output.watch is not self.reading:
            return
        if output.attempt != self._attempt:
            self._attempt = output.attempt
            self._interrupt(f"attempt {output.attempt}")
        if len(output.text) > KEPT_CHARS:
            self._interrupt(f"some is left out; see `gateway jobs attach {output.watch.job}`")
        for line in self._reader.feed(output.text[-KEPT_CHARS:])[-MAX_LINES:]:
            self._keep(colours.drawn(line))
        self._lay_out(follows=self.is_vertical_scroll_end)

    def _interrupt(self, why: str) -> None:
        """What follows does not go on from what came before."""
        if unfinished := self._reader.unfinished():
            self._keep(colours.drawn(unfinished))
        self._reader = colours.reader()
        self._keep(Text.styled(f"── {why} ──", words.GREY))

    def _keep(self, line: Text) -> None:
        line = _shortened(line)
        self._kept.append((line, self._wrapped(line)))

    def _wrapped(self, line: Text) -> list[Text]:
        return list(line.wrap(self.app.console, self._width))

    def _lay_out(self, *, follows: bool) -> None:
        self._rows = [row for _, rows in self._kept for row in rows]
        if unfinished := self._reader.unfinished():
            self._rows += self._wrapped(_shortened(colours.drawn(unfinished)))
        self.virtual_size = Size(self._width, len(self._rows))
        if follows:
            self.scroll_end(animate=False, immediate=True, x_axis=False)
        self.refresh()

    def on_resize(self) -> None:
        if (width := self.scrollable_content_region.width) not in (0, self._width):
            self._width = width
            self._kept = deque(((line, self._wrapped(line)) for line, _ in self._kept), MAX_LINES)
            self._lay_out(follows=True)

    def render_line(self, y: int) -> Strip:
        number = self.scroll_offset.y + y
        row = self._rows[number] if number < len(self._rows) else Text()
        strip = Strip(Segment.apply_style(row.render(self.app.console), self.rich_style))
        return strip.adjust_cell_length(self._width, self.rich_style)


def _shortened(line: Text) -> Text:
    return line if len(line) <= MAX_LINE_CHARS else line[:MAX_LINE_CHARS] + "…"
