"""Claude Code's files, written here as tests/real_agents/test_claude_dialogs.py has the real CLI write them."""

import asyncio
import json
import os
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest

from gateway.agents.clis.claude.hook import TRANSLATOR
from host.base.errors import Conflict
from host.desk.ask_service import Answerer
from host.desk.asks.answers import Answer
from host.desk.file_watch import NEW_DIALOG_S, FileWatcher

OWNER = Answerer("owner", "api")
DEPLOY = "Bash", {"command": "make deploy"}


class Claude:
    def __init__(self, desk):
        self.desk, self.pid = desk, desk.launch().pid
        self.transcript = desk.folder / ".claude/projects/-shop/s.jsonl"
        self.status_file = desk.folder / f".claude/sessions/{self.pid}.json"
        self.status_file.parent.mkdir(parents=True)
        self.origin = {"pid": self.pid, "transcript": str(self.transcript)}

    def now(self):
        self.desk.clock.ahead_s += 0.01
        return self.desk.clock()

    def payload(self, call, subagent):
        fields = {"tool_name": call[0], "tool_input": call[1], "agent_id": subagent, "cwd": str(self.desk.folder)}
        return fields | {"transcript_path": str(self.transcript)}

    def write(self, block, subagent=None):
        path = self.transcript.parent / (f"s/subagents/agent-{subagent}.jsonl" if subagent else "s.jsonl")
        path.parent.mkdir(parents=True, exist_ok=True)
        at = datetime.fromtimestamp(self.now(), UTC).isoformat().replace("+00:00", "Z")
        entry = {"message": {"content": [block]}, "timestamp": at, "cwd": str(self.desk.folder)}
        with path.open("a") as file:
            print(json.dumps(entry | ({"agentId": subagent} if subagent else {})), file=file)

    def call(self, call_id, call=DEPLOY, subagent=None):
        self.write({"type": "tool_use", "id": call_id, "name": call[0], "input": call[1]}, subagent)

    def result(self, call_id, subagent=None):
        self.write({"type": "tool_result", "tool_use_id": call_id, "content": "rejected", "is_error": True}, subagent)

    def status(self, status, **fields):
        said = {"sessionId": "s", "entrypoint": "cli", "status": status, "statusUpdatedAt": self.now() * 1000}
        self.status_file.write_text(json.dumps(said | fields))

    async def ask(self, call=DEPLOY, subagent=None):
        payload = self.payload(call, subagent)
        ref, (_, own) = TRANSLATOR.translate("PermissionRequest", payload).ref, TRANSLATOR.transcripts(payload)
        return await self.desk.ask(ref=ref, call_transcript=own, **self.origin)

    async def states(self, *asks):
        await self.desk.look()
        return [self.desk.asks.get(ask.id).state for ask in asks]


@pytest.fixture
def claude(desk):
    return Claude(desk)


@pytest.mark.parametrize("decision", ["allow", "deny"])
@pytest.mark.parametrize("evidence", ["transcript", "status"])
async def test_a_late_answer_is_refused_before_any_look_and_after_a_restart(desk, claude, evidence, decision):
    claude.call("1")
    ask = await claude.ask()
    desk.restart()
    claude.result("1") if evidence == "transcript" else claude.status("busy")
    with pytest.raises(Conflict, match="answered at the keyboard"):
        await desk.asks.answer(ask.id, Answer(decision=decision), OWNER)
    assert await claude.states(ask) == ["withdrawn"]
    assert desk.session().state == "working"


async def test_the_watch_does_not_wait_for_its_next_look_at_the_processes(desk, claude):
    desk.restart(poll_s=60)
    ask = await claude.ask()
    watch = asyncio.create_task(desk.watch.run())
    await asyncio.sleep(0)  # its first look
    claude.status("busy")
    ended = await desk.asks.wait(ask.id, 30)
    watch.cancel()
    assert ended.state == "withdrawn"


async def test_only_the_ask_whose_call_has_its_result_is_withdrawn(desk, claude):
    other = "Bash", {"command": "make test"}
    claude.call("1"), claude.call("2", other), claude.call("3", subagent="a")
    asks = [await claude.ask(other), await claude.ask(subagent="a"), await claude.ask()]
    claude.result("1")
    assert await claude.states(*asks) == ["open", "open", "withdrawn"]
    claude.result("3", subagent="a")
    assert await claude.states(*asks) == ["open", "withdrawn", "withdrawn"]
    assert desk.session().state == "waiting"


async def test_a_path_is_the_same_as_the_model_wrote_it(desk, claude):
    claude.call("1", ("Read", {"file_path": "src/../a.py"}))
    ask = await claude.ask(("Read", {"file_path": str(desk.folder / "a.py")}))
    claude.result("1")
    assert await claude.states(ask) == ["withdrawn"]


async def test_an_earlier_result_of_the_same_command_says_nothing(claude):
    claude.call("1"), claude.result("1"), claude.status("busy")
    assert await claude.states(await claude.ask()) == ["open"]


async def test_one_result_withdraws_one_of_two_identical_asks(claude):
    claude.call("1"), claude.call("2")
    asks = [await claude.ask(), await claude.ask()]
    claude.result("2")
    assert await claude.states(*asks) == await claude.states(*asks) == ["withdrawn", "open"]
    claude.result("1")
    assert await claude.states(*asks) == ["withdrawn", "withdrawn"]


async def test_the_end_of_a_call_that_the_desk_allowed_spares_its_twin(desk, claude):
    claude.call("1"), claude.call("2")
    twin, allowed = await claude.ask(), await claude.ask()
    await desk.asks.answer(allowed.id, Answer(decision="allow"), OWNER)
    await desk.report("working", settles=allowed.ref)
    claude.result("2")
    assert await claude.states(twin) == ["open"]


async def test_the_status_says_nothing_of_a_subagent_s_ask_or_of_a_question_through_mcp(desk, claude):
    asks = [await claude.ask(subagent="a"), await desk.ask(kind="question")]
    claude.status("busy")
    assert await claude.states(*asks) == ["open", "open"]


@pytest.mark.parametrize(
    "fields",
    [{"sessionId": "another"}, {"entrypoint": "sdk-cli"}, {"status": "new"}, {"statusUpdatedAt": "today"}],
    ids=str,
)
async def test_a_status_that_is_not_this_terminal_s_or_not_understood_says_nothing(claude, fields):
    ask = await claude.ask()
    claude.status(**{"status": "busy"} | fields)
    assert await claude.states(ask) == ["open"]


async def test_broken_files_stop_no_answer(desk, claude):
    claude.call("1")
    ask = await claude.ask()
    os.mkfifo(claude.status_file)
    with claude.transcript.open("ab") as file:
        file.write(b'["tool_use"]\n\xff"tool_use"\n{"message": {"content": [{"type": "tool_result", "tool_use_id": "1')
    assert (await desk.asks.answer(ask.id, Answer(decision="allow"), OWNER)).state == "allowed"


@pytest.mark.parametrize(("status", "state"), [("busy", "working"), ("idle", "idle"), ("shell", "idle")])
async def test_a_wait_that_is_not_held_ends_with_its_dialog(desk, claude, status, state):
    claude.status("busy")
    await desk.report("waiting", ref="plan", **claude.origin)
    await desk.look()
    assert desk.session().state == "waiting"
    claude.status(status)
    await desk.report("working", **claude.origin)  # its next tool, which settles nothing
    await desk.look()
    assert desk.session().state == state


async def test_the_end_of_a_turn_is_left_to_its_hook_for_a_moment(desk, claude):
    await desk.report("working", **claude.origin)
    claude.status("idle")
    desk.clock.ahead_s -= 60  # however long this test takes
    await desk.look()
    assert desk.session().state == "working"
    await desk.advance(65)
    assert desk.session().state == "idle"


@pytest.mark.parametrize(("state", "fields"), [("done", {}), ("error", {}), ("working", {"background": True})])
async def test_an_idle_status_hides_no_outcome_and_no_background_task(desk, claude, state, fields):
    await desk.report(state, **claude.origin, **fields)
    claude.status("shell")
    await desk.advance(10)
    assert desk.session().state == state


async def test_a_dialog_that_no_hook_told_of_is_amber_until_it_closes(desk, claude):
    await desk.report("working", **claude.origin)
    claude.status("waiting", waitingFor="dialog open")
    await desk.advance(10)
    assert desk.session().state == "working"
    claude.status("waiting", waitingFor="permission prompt")
    await desk.advance(10)
    assert (await desk.report("working", **claude.origin)).state == "waiting"
    claude.status("busy")
    await desk.look()
    assert desk.session().state == "working"


async def test_a_status_that_stays_busy_keeps_a_silent_turn_blue(desk, claude):
    claude.status("busy")
    await desk.report("working", **claude.origin)
    await desk.advance(400)
    assert desk.session().state == "working"


async def test_a_turn_whose_background_task_was_stopped_by_hand_is_done(desk, claude):
    await desk.report("working", background=True, **claude.origin)
    claude.status("idle")
    await desk.advance(10)
    assert desk.session().state == "done"


async def test_what_a_copy_writes_in_the_transcript_is_not_about_the_first(desk, claude):
    claude.call("1")
    ask, second = await claude.ask(), desk.launch()
    await desk.hook(second, "working", transcript=str(claude.transcript))
    claude.result("1")
    assert await claude.states(ask) == ["open"]
    second.close()
    await desk.advance(70)
    assert await claude.states(ask) == ["open"]


async def test_only_a_new_dialog_is_read_more_than_once_a_second(desk, claude, monkeypatch):
    pauses = []

    async def sleep(seconds):
        pauses.append(seconds)

    await claude.ask()
    watcher = FileWatcher(desk.sessions, desk.asks, desk.watch.probe.at_rest)
    monkeypatch.setattr("host.desk.file_watch.asyncio", SimpleNamespace(sleep=sleep))
    await watcher.pause()
    assert min(pauses) < 1
    await desk.advance(NEW_DIALOG_S)
    pauses.clear()
    await watcher.pause()
    assert min(pauses) >= 1
