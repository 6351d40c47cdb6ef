"""OpenCode's terminal, followed and answered from the desk with default settings."""

import json
import re
from pathlib import Path

import pytest

from gateway.client import Conflict
from tests.real_agents.prompting import interrupt, say, sent_by_user, type_line, wait_for_screen

LOOP = "until [ -e finish ]; do sleep 0.1; done"


def options(*labels):
    return [{"label": label, "description": f"Use {label}"} for label in labels]


DATABASE = {"question": "Which DB?", "header": "DB", "options": options("Postgres", "SQLite")}
PARTS = {"question": "Which parts?", "header": "Parts", "multiple": True, "options": options("Auth", "Logs", "Mail")}
NAME = {"question": "Which name?", "header": "Name", "options": options("shop", "store")}


def asking(*questions):
    return ("question", {"questions": questions})


def press_esc(desk):
    """The first press only asks for a second."""
    desk.tmux("send-keys", "Escape")
    wait_for_screen(desk, "again to interrupt")
    desk.tmux("send-keys", "Escape")


def test_questions_and_permissions_are_answered_from_the_desk(workstation):
    desk = workstation("opencode")
    client, shell = desk.gateway.client, desk.profile.shell_call
    settings = Path(desk.env["HOME"], ".config/opencode/opencode.json")
    forbidding = {"permission": {"bash": {"*": "ask", "touch two.txt": "deny"}}}  # which a remembered rule overrides
    settings.write_text(json.dumps(json.loads(settings.read_text()) | forbidding))
    desk.model.text = "The shop's database"  # its title
    desk.model.play(
        asking(DATABASE, PARTS, NAME),
        shell("rm made.txt"),
        ("task", {"description": "Make one", "prompt": "Make the first file", "subagent_type": "general"}),
        shell("touch one.txt"),
        "The subagent made it.",
        shell("touch two.txt"),
        asking(DATABASE),
        asking(NAME),
        "I made both.\n\nWhich account should I use?",
    )
    desk.open_terminal()

    ask = desk.ask()
    assert [(each["question"], each["multiple"]) for each in ask["questions"]] == [
        ("Which DB?", False),
        ("Which parts?", True),
        ("Which name?", False),
    ]
    wait_for_screen(desk, "Use Postgres")
    client.answer(ask["id"], answers={"Which DB?": "SQLite", "Which parts?": "Auth, Mail", "Which name?": "商店"})

    ask = desk.ask()
    assert ask["text"] == "rm made.txt"
    assert (
        r"\"Which DB?\"=\"SQLite\", \"Which parts?\"=\"Auth, Mail\", \"Which name?\"=\"商店\""
        in desk.model.requests[-1]
    )
    client.answer(ask["id"], "deny", text="We still need that file")

    ask = desk.ask()
    assert any("We still need that file" in result for result in desk.model.tool_results)
    assert sent_by_user(desk, "Make the first file") and ask["session_id"] == desk.session(state="waiting")["id"]
    assert list(ask["rules"]) == ["session"] and ask["rules"]["session"].startswith("bash(touch *), in every conv")
    client.answer(ask["id"], "allow", remember="session")

    ask = desk.ask()
    assert ask["kind"] == "question" and (desk.project / "two.txt").exists()
    desk.answer_dialog("Use Postgres", "Enter")
    desk.until(lambda: client.get_ask(ask["id"])["state"] == "withdrawn", "the keyboard's answer to count")
    with pytest.raises(Conflict, match="withdrawn"):
        client.answer(ask["id"], text="SQLite")

    client.answer(desk.ask()["id"], "deny", text="Choose a name yourself")
    desk.session(
        state="waiting",
        title="The shop's database",
        last_message="I made both.\n\nWhich account should I use?",
        question="Which account should I use?",
    )
    assert sent_by_user(desk, "Choose a name yourself") == 1
    assert not desk.shows("Use store")

    # What was remembered reaches into the next conversation, which takes the same light.
    first = desk.session()
    desk.model.play(shell("touch three.txt"), asking(NAME))
    type_line(desk, "/new")
    wait_for_screen(desk, "Ask anything")
    type_line(desk, "Something else")
    ask = desk.ask()
    assert ask["kind"] == "question" and (desk.project / "three.txt").exists()
    client.answer(ask["id"], "deny")
    second = desk.session(state="idle", detail="stopped by a refusal", slot=first["slot"])
    assert second["session"] != first["session"]


def test_prompts_interrupts_and_the_light(workstation):
    desk = workstation("opencode")
    client, shell = desk.gateway.client, desk.profile.shell_call
    desk.open_terminal(["opencode"])
    slot = desk.session(state="idle", evidence="reported start")["slot"]
    wait_for_screen(desk, "Ask anything")
    desk.tmux("send-keys", "-l", "half a thought")
    wait_for_screen(desk, "half a thought")

    desk.model.play("First answer")
    assert "in a new conversation" in say(desk, "帮我 @a.txt\n!second line")["note"]
    desk.session(state="done", slot=slot, last_message="First answer")
    assert sent_by_user(desk, "帮我 @a.txt\n!second line") == 1
    wait_for_screen(desk, "First answer")
    wait_for_screen(desk, "half a thought")

    desk.model.play(shell(LOOP), "Second answer", "Third answer")
    say(desk, "Run the loop")
    client.answer(desk.ask()["id"], "allow")
    desk.session(state="working", activity=f"bash: {LOOP}")
    queued = client.say(slot, "And then this")
    desk.until(lambda: "behind the turn" in client.get_prompt(queued["id"])["note"], "the prompt to wait")
    (desk.project / "finish").touch()
    desk.session(state="done", last_message="Third answer")
    assert sent_by_user(desk, "And then this") == 1 and desk.shows("half a thought")
    assert [turn["text"] for turn in client.get_session(slot)["turns"]][-4:] == [
        "Run the loop",
        "Second answer",
        "And then this",
        "Third answer",
    ]

    desk.model.play(shell("touch made.txt"))
    say(desk, "Ask me")
    ask = desk.ask()
    wait_for_screen(desk, "Permission required")
    interrupt(desk)
    desk.session(state="idle", detail="interrupted")
    desk.until(lambda: not desk.shows("Permission required"), "the dialog to close")
    assert client.get_ask(ask["id"])["state"] == "withdrawn" and not (desk.project / "made.txt").exists()

    desk.model.play((500, {"message": "try later"}, {"Retry-After": "60"}))
    say(desk, "Fail once")
    desk.session(state="working", detail="retrying: try later")
    wait_for_screen(desk, "try later")
    press_esc(desk)
    desk.session(state="idle", detail="interrupted")

    # It compacts by itself after this error, and goes on.
    desk.model.play((400, {"code": "context_length_exceeded", "message": "Too long"}), "Shorter answer")
    say(desk, "Say too much")
    desk.session(state="done", last_message="Shorter answer")

    desk.model.play((400, {"message": "no such model"}))
    say(desk, "Fail for good")
    desk.session(state="error", detail="400 no such model")
    changes = (event["data"] for event in client.events(after=0) if event["type"] == "session.changed")
    assert next(each["detail"] for each in changes if each["state"] == "error") == "400 no such model"

    desk.tmux("send-keys", "C-u")
    desk.model.may_answer.clear()
    type_line(desk, "/compact")
    desk.session(state="working", detail="compacting")
    desk.model.may_answer.set()
    desk.session(state="idle", detail="compacted", last_message=None)  # its summary is no answer

    # A conversation that still works keeps a light when the terminal leaves it.
    first = desk.session()["session"]
    desk.model.play(shell("touch later.txt"), "Fourth answer")
    say(desk, "Wait for me")
    desk.ask()
    desk.tmux("send-keys", "C-x", "n")
    wait_for_screen(desk, "Ask anything")
    type_line(desk, "Meanwhile")
    desk.until(lambda: [each["state"] for each in client.sessions()] == ["waiting", "done"], "two lights")
    assert client.sessions()[0]["session"] == first

    type_line(desk, "/exit")
    desk.until(lambda: {each["state"] for each in client.sessions()} == {"offline"}, "both to end")
    assert client.asks() == [] and not (desk.project / "later.txt").exists()


def test_plan_mode_lasts_until_its_plan_is_approved(workstation):
    desk = workstation("opencode")
    client = desk.gateway.client
    desk.env["OPENCODE_EXPERIMENTAL_PLAN_MODE"] = "1"

    def write_plan(text):
        def step(sent):
            path = Path(re.findall(r"/[^\s\"\\]+/plans/[\w-]+\.md", sent)[-1])
            path.parent.mkdir(exist_ok=True)
            path.write_text(text)
            return ("plan_exit", {})

        return step

    def is_planning():
        return "plan_exit" in [tool["function"]["name"] for tool in json.loads(desk.model.requests[-1])["tools"]]

    desk.open_terminal(["opencode", "--agent", "plan"])
    desk.session(evidence="reported start")
    desk.model.play("I have read the code.")
    say(desk, "Plan the shop")
    desk.session(state="done", title="All done.")
    desk.kill()

    desk.open_terminal(["opencode", "--continue"])
    desk.until(lambda: [s for s in client.sessions() if s["evidence"] == "reported start"], "the second terminal")
    resumed = client.sessions()[-1]
    assert (resumed["title"], resumed["last_message"]) == ("All done.", "I have read the code.")
    desk.model.play(write_plan("# The shop\n\n1. Use Postgres"), write_plan("# The shop\n\n1. Use SQLite"), "Built.")
    say(desk, "Write it down", resumed["slot"])
    ask = desk.ask()
    assert (ask["kind"], ask["text"], ask["detail"]) == ("plan", "The shop", "# The shop\n\n1. Use Postgres")
    assert sent_by_user(desk, "Plan the shop") == 1
    client.answer(ask["id"], "deny", text="No server, please")

    ask = desk.ask()
    assert ask["detail"].endswith("SQLite") and sent_by_user(desk, "No server, please") == 1 and is_planning()
    client.answer(ask["id"], "allow")
    desk.until(lambda: client.sessions()[-1]["last_message"] == "Built.", "the work")
    say(desk, "Go on", resumed["slot"])
    desk.until(lambda: sent_by_user(desk, "Go on"), "the next prompt")
    assert not is_planning()


def test_a_run_without_a_dialog_asks_nobody_and_takes_no_prompt(workstation):
    desk = workstation("opencode")
    desk.model.call = desk.profile.shell_call("touch made.txt")
    desk.model.may_answer.clear()
    run = desk.start()
    desk.session(state="working")
    assert "exits after its one turn" in say(desk, "And more", expected="failed")["note"]
    desk.model.may_answer.set()
    desk.until(lambda: run.poll() is not None, "the run to end")
    assert desk.gateway.client.asks(state=None) == [] and not (desk.project / "made.txt").exists()
    assert not any(desk.gateway.home.inboxes.iterdir())
