"""A stretch of the day with Claude Code, from the command line alone."""

from tests.real_agents.test_claude_dialogs import LONG_COMMAND, QUESTION, bash, model_is_told


def test_a_session_is_answered_read_prompted_and_stopped(workstation):
    desk = workstation("claude")

    def run(*arguments):
        ended = desk.gateway.run(*arguments)
        assert ended.returncode == 0, ended.stdout + ended.stderr
        return ended.stdout

    question = "Which account should I use?"
    asked = ("AskUserQuestion", {"questions": [QUESTION]})
    desk.model.play(
        asked, bash("git init -q a"), bash("git init -q b"), f"Both exist.\n\n{question}", bash(LONG_COMMAND)
    )
    desk.open_terminal()

    desk.ask()
    assert "2. SQLite — small" in run("asks")
    run("answer", "2")
    model_is_told(desk, '=\\"SQLite')
    desk.ask()
    assert run("allow", "--session").endswith("Kept: Bash(git init *)\n")

    slot = str(desk.session(ended_on_question=True)["slot"])
    assert (desk.project / "b/.git").exists()
    assert question in run("status") and f"gateway say {slot} TEXT" in run("asks")
    assert run("session", slot, "--last") == f"Both exist.\n\n{question}\n"

    assert run("say", slot, "Use the staging one", "--wait").startswith("delivered: ")
    model_is_told(desk, "Use the staging one")
    desk.ask()
    run("allow")
    desk.until((desk.project / "started").exists, "the command")
    assert run("interrupt", slot, "--wait").startswith("delivered: ")
    desk.session(state="idle")
    assert run("session", slot).count("| Use the staging one\n") == 1
