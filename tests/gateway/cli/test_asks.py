"""Reading and answering asks in a terminal."""

import json
import re
import subprocess

from hil.bench.waiting import until

DISGUISED = "cat 说明.txt\x1b[1A\r\u202e; rm -rf ~\nfake  open"
REVEALED = "cat 说明.txt<ESC>[1A<CR><U+202E>; rm -rf ~<LF>fake  open"


def test_text_is_whole_and_escaped_when_listed_answered_and_logged(gateway):
    ask = gateway.client.ask("claude\x07", "s", "Bash", DISGUISED, detail="+a\r-b\n+c\n")
    later = gateway.client.ask("claude", "s", "Bash", "x" * 5000)
    listed = gateway.run("asks", "--detail").stdout
    assert listed.index(ask["id"]) < listed.index(REVEALED) < listed.index(later["id"]) < listed.index("x" * 5000)
    assert "\n    | +a<CR>-b\n    | +c\n" in listed
    allowed, logged = gateway.run("allow", ask["id"]).stdout, gateway.run("log").stdout
    assert allowed.startswith(f"allowed: Bash {REVEALED}\n    claude<U+0007> on ")
    assert re.search(rf"{ask['id']}  allowed by owner through cli after \d+ s\n.*\n    {re.escape(REVEALED)}\n", logged)
    assert all(line.isprintable() for line in (listed + logged).split("\n"))
    assert [item["text"] for item in json.loads(gateway.run("log", "--json").stdout)["items"]] == [DISGUISED]
    late = gateway.run("deny", ask["id"])
    assert (late.returncode, late.stderr) == (1, f"gateway: ask {ask['id']} is already allowed by owner\n")


def test_reason_for_a_denial_reaches_the_agent_and_the_log(gateway):
    payload = {"hook_event_name": "PermissionRequest", "session_id": "s", "tool_name": "Bash"}
    with gateway.spawn("hook", "claude") as hook:
        try:
            json.dump(payload | {"tool_input": {"command": "make deploy"}}, hook.stdin)
            hook.stdin.close()
            [ask] = until(gateway.client.asks)
            gateway.run("deny", ask["id"], "--reason", "not on a Friday")
            decision = json.load(hook.stdout)["hookSpecificOutput"]["decision"]
        finally:
            hook.kill()
    assert decision == {"behavior": "deny", "message": "not on a Friday"}
    assert "(not on a Friday)" in gateway.run("log").stdout


def test_question_is_answered_and_a_request_is_handed_back(gateway):
    question = gateway.client.ask("claude", "s", "Ask", "Which port?", kind="question")
    request = gateway.client.ask("claude", "s", "Bash", "ls")
    assert "is a question" in gateway.run("allow", question["id"]).stderr
    gateway.run("answer", question["id"], "8080")
    gateway.run("release", request["id"])
    assert [(a["state"], a["answer"]) for a in gateway.client.asks(None)] == [("withdrawn", None), ("answered", "8080")]


def test_every_command_tells_two_clones_apart_and_names_the_folder_that_is_acted_in(gateway, tmp_path):
    gateway.environment["HOME"] = str(tmp_path)
    for folder, branch in (("work/shop", "main"), ("play/shop", "spike"), ("api", "dev")):
        subprocess.run(["git", "init", "--quiet", f"--initial-branch={branch}", tmp_path / folder], check=True)
    for session in ("work", "play"):
        gateway.client.report("claude", session, "working", cwd=str(tmp_path / session / "shop"))
    asks = [
        gateway.client.ask("claude", session, "Bash", "git clean -fdx", cwd=str(tmp_path / folder))
        for session, folder in (("work", "api"), ("play", "play/shop"))
    ]
    places = [
        "slot 0, api on dev, in ~/api (the session began in ~/work/shop)",
        "slot 1, shop on spike, in ~/play/shop",
    ]
    listed, status = gateway.run("asks").stdout, " ".join(gateway.run("status").stdout.split())
    assert all(place in listed for place in places)
    assert "shop main ~/work/shop, now in ~/api" in status and "shop spike ~/play/shop" in status
    for verb, ask, place in zip(("allow", "deny"), asks, places, strict=True):
        assert place in gateway.run(verb, ask["id"]).stdout
        assert place in gateway.run("log", "--limit=1").stdout


def test_short_changes_are_listed_and_long_ones_are_counted(gateway):
    gateway.client.ask("claude", "s", "Edit", "edit a.go", detail="@@\n \tif a {\n-\t\tb()\n+\t\tc()")
    long = gateway.client.ask("claude", "s", "Edit", "edit b.go", detail="@@\n-old\n" + "+new\n" * 1200 + "+last")
    listed = gateway.run("asks").stdout
    assert "    |      if a {\n    | -        b()\n    | +        c()\n" in listed
    assert listed.endswith(f"    Not shown: 1,203 lines, +1,201 -1. Read it with `gateway asks {long['id']}`.\n")
    whole = gateway.run("asks", long["id"]).stdout
    assert whole.count("    | +new\n") == 1200 and whole.endswith("+last\n") and "a.go" not in whole
