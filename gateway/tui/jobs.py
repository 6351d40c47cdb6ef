"""The jobs, and the keys that act on the chosen one."""

from rich.text import Text
from textual.binding import Binding
from textual.widgets import DataTable

from gateway.client import Client, Invalid
from gateway.text.job_text import summary
from gateway.text.written import first_words
from gateway.tui import words
from gateway.tui.entry import Dialog, PromptLine
from gateway.tui.feed import UNFINISHED
from gateway.tui.pane import KeyFooter, PaneHost
from gateway.tui.unsent import HOW_TO_RECALL
from host.base.errors import Conflict
from host.base.escaping import readable
from host.base.times import ago
from host.desk.asks.display import from_home
from host.replies.jobs import Job, awaits_reply

COLUMNS = ("STATE", "AGE", "AGENT", "HOST", "PROMPT")


class JobTable(DataTable[Text], KeyFooter):
    BORDER_TITLE = "3 · Jobs"
    BINDINGS = [  # noqa: RUF012
        Binding("c", "cancel", "Cancel", priority=True),
        Binding("t", "reply", "Reply", priority=True),
    ]

    def __init__(self, desk: PaneHost) -> None:
        super().__init__(cursor_type="row", cursor_foreground_priority="renderable")
        self._desk = desk
        self._jobs: list[Job] = []
        # It is followed as rows move, and is waited for if it is not listed yet.
        self._wanted: str | None = None

    @property
    def job(self) -> Job | None:
        return self._jobs[self.cursor_row] if self._jobs else None

    def on_mount(self) -> None:
        self.add_columns(*((Text(name, words.GREY), name) for name in COLUMNS))

    def choose(self, job_id: str) -> None:
        self._wanted = job_id
        self.show(self._jobs)

    def show(self, jobs: list[Job] | None) -> None:
        """None is not knowing."""
        before, self._jobs = self._jobs, jobs or []
        ids = [job["id"] for job in self._jobs]
        self.border_subtitle = "not known" if jobs is None else None if jobs else "none yet; / starts one"
        with self.prevent(DataTable.RowHighlighted):
            if ids != [job["id"] for job in before]:
                self.clear()
                for job in self._jobs:
                    self.add_row(*_cells(job), key=job["id"])
            else:
                for job in self._jobs:
                    for column, cell in zip(COLUMNS, _cells(job), strict=True):
                        if cell != self.get_cell(job["id"], column):
                            self.update_cell(job["id"], column, cell, update_width=True)
            if self._wanted in ids and ids.index(self._wanted) != self.cursor_row:
                self.move_cursor(row=ids.index(self._wanted))
        self._wanted = self._wanted or next(iter(ids), None)
        self.offer_keys()

    def on_data_table_row_highlighted(self) -> None:
        if self.job:
            self._wanted = self.job["id"]
        self.offer_keys()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        state = self.job and self.job["state"]
        takes_reply = bool(self.job and awaits_reply(self.job["state"], self.job["detail"]))
        return {"cancel": state in UNFINISHED, "reply": takes_reply}.get(action, True)

    async def action_cancel(self) -> None:
        job = self._jobs[self.cursor_row]

        async def cancel(typed: str) -> None:
            if typed.lower().lstrip("c").strip() not in ("", "y", "yes"):  # the key that opened it may have repeated
                raise Invalid("Nothing was sent. Enter on an empty line cancels the job, and Esc leaves it alone.")
            self._desk.say(summary(await self._desk.call(lambda client: client.cancel_job(job["id"]))))

        heading = words.line(f"Cancel job {job['id']} on {job['agent']}?")
        line = PromptLine("Enter cancels it", self._desk.unsent)
        await self.app.push_screen(Dialog(heading, _about(job, job["prompt"]), line, cancel))

    async def action_reply(self) -> None:
        job = self._jobs[self.cursor_row]

        def send(client: Client, text: str) -> Job:
            # Any ended job takes a reply and runs again, so one that has moved on would take this as new work.
            if client.get_job(job["id"])["ended_at"] != job["ended_at"]:
                raise Conflict(f"Nothing was sent: the job went on meanwhile. Esc keeps your text; {HOW_TO_RECALL}.")
            return client.reply_to_job(job["id"], text)

        async def reply(text: str) -> None:
            self._desk.say(summary(await self._desk.call(lambda client: send(client, text))))

        heading = words.line(f"Job {job['id']} on {job['agent']}")
        dialog = Dialog(
            heading, _about(job, job["result"] or job["detail"]), PromptLine("Your reply", self._desk.unsent), reply
        )
        await self.app.push_screen(dialog, self._desk.keep_unsent)


def _about(job: Job, text: str) -> Text:
    tree = job["worktree"]
    place = f"{from_home(tree['path'])} on {tree['branch']}" if tree else from_home(job["cwd"])
    return Text("\n\n").join([words.line(f"In {place}", words.GREY), Text(readable(text))])


def _cells(job: Job) -> list[Text]:
    names = (words.fitted(job[name], 12) for name in ("agent", "host"))
    prompt = words.line(first_words(job["prompt"], 200))
    return [words.state(job["state"]), words.line(ago(job["created_at"])), *names, prompt]
