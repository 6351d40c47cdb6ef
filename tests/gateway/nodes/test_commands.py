"""What the commands for paired nodes do and print."""

import json
import re
import shutil

import pytest

from gateway.nodes import release
from gateway.nodes.colours import light_of
from hil.bench.waiting import until
from host.base.errors import Invalid
from tests.gateway.nodes.running import complaint, node_of, online_board, succeeded


@pytest.fixture
def board(gateway, tmp_path):
    with online_board(gateway, tmp_path / "flash") as running:
        until(lambda: "no sessions" in running.screen, "the first frame")
        yield running


@pytest.fixture
def node(gateway):
    return lambda *arguments: gateway.run("node", *map(str, arguments))


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(release.SOURCE, tmp_path / "my firmware")


def test_list_shows_the_heartbeat_and_no_secret(node, board):
    assert re.search(r"node01 +online .* \S+\+[0-9a-f]{8} +-\d+ dBm +\d+ KiB", succeeded(node("list")))
    printed = succeeded(node("list", "--json"))
    assert [(item["id"], item["kind"], item["state"]) for item in json.loads(printed)["items"]] == [
        ("node01", "node01", "online")
    ]
    assert json.loads((board.flash / "node.json").read_text())["key"] not in printed and "$7$" not in printed


def test_set_takes_effect_at_once_and_leaves_the_rest(gateway, node, board):
    gateway.client.report("claude", "one", "done")
    succeeded(node("set", "node01", "--brightness", 100))
    until(lambda: board.pixels[0] == (0, 255, 0), "full brightness")
    printed = succeeded(node("set", "node01", "--quiet-hours", "22:00-7:00", "--blind-allow"))
    assert printed == "brightness 100, quiet hours 22:00-7:00, blind allow on\n"
    assert "quiet hours off, blind allow on" in succeeded(node("set", "node01", "--quiet-hours", "off"))


def test_bad_setting_is_named_and_changes_nothing(gateway, node):
    gateway.client.request("POST", "/v1/nodes", {"kind": "node01"})
    before = node_of(gateway)
    assert "brightness" in complaint(node("set", "node01", "--brightness", 101, "--blind-allow"))
    for hours in ("10pm-7am", "24:00-07:00", "٢:00-07:00"):
        assert "22:00-07:00" in complaint(node("set", "node01", "--quiet-hours", hours, "--brightness", 5))
    assert node_of(gateway) == before


def test_identify_blinks_and_reboot_restarts(gateway, node, board):
    assert succeeded(node("identify", "node01")) == "node01 blinks.\n"
    until(lambda: light_of(board.pixels[0]) == "identify", "the blink")
    assert json.loads(succeeded(node("reboot", "node01", "--json"))) == {"id": "node01", "command": "reboot"}
    until(lambda: (node_of(gateway)["telemetry"] or {}).get("reset_cause") == "hard reset", "the node's return")
    assert board.boots == 2


def test_logs_tell_the_story_in_order_and_in_pages(gateway, node, board):
    board.unplug_screen()
    until(lambda: "check its wires" in succeeded(node("logs", "node01")), "the node's note")
    events = [line.split()[2] for line in succeeded(node("logs", "node01")).splitlines()]
    assert (events[0], events[-1]) == ("paired", "log") and "online" in events
    newest = json.loads(succeeded(node("logs", "node01", "--json", "--limit", 1)))
    assert "check its wires" in newest["items"][0]["data"]["text"]
    older = succeeded(node("logs", "node01", "--cursor", newest["next"]))
    assert "paired" in older and "check its wires" not in older


def test_removed_node_is_locked_out(gateway, node, board):
    assert succeeded(node("remove", "node01")) == "Removed node01.\n"
    until(lambda: "login refused" in " ".join(board.screen), "the refusal", seen=lambda: board.screen)
    assert "gateway node flash" in succeeded(node("list"))


@pytest.mark.parametrize("command", ["set", "identify", "reboot", "logs", "remove", "update"])
def test_unknown_node_points_to_the_list(node, command):
    assert "`gateway node list`" in complaint(node(command, "node09"))


def test_offline_node_is_named_as_such(gateway, node):
    gateway.client.request("POST", "/v1/nodes", {"kind": "node02"})
    for command in ("identify", "reboot", "update"):
        assert "node02 is offline; check its power" in complaint(node(command, "node02"))
    assert "no node is online" in complaint(node("update"))


@pytest.mark.slow
def test_update_sends_only_what_differs_and_shows_progress(gateway, node, board, copy):
    ended = node("update")
    assert "already" in ended.stderr and succeeded(ended) == "" and board.boots == 1

    (copy / "lib" / "extra.py").write_text("ADDED = True\n")
    ended = node("update", "--from", copy, "--json")
    assert "Sending firmware/lib/extra.py" in ended.stderr
    firmware = node_of(gateway)["telemetry"]["firmware"]
    assert json.loads(succeeded(ended))["items"] == [{"id": "node01", "firmware": firmware, "error": None}]
    assert (board.flash / "b" / "version").read_text() == firmware != (board.flash / "a" / "version").read_text()


@pytest.mark.slow
def test_update_that_is_rolled_back_fails_and_the_logs_say_why(gateway, node, board, copy):
    (copy / "start.py").write_text("raise ValueError('broken on purpose')\n")
    assert "rolled back" in complaint(node("update", "node01", "--from", copy))
    until(lambda: "broken on purpose" in succeeded(node("logs", "node01")), "the traceback")
    assert "an update was rolled back" in succeeded(node("list"))


def test_firmware_saved_on_windows_is_the_same_firmware(copy):
    for path in copy.rglob("*.py"):
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    (copy / "lib" / "._wire.py").write_bytes(b"\0\5\x16\7\xff")
    assert release.read_sources("node01", copy) == release.read_sources("node01")


@pytest.mark.parametrize(
    ("name", "content", "advice"),
    [
        ("big.py", b"#" * 70_000, "split it"),
        ("latin.py", b"# caf\xe9", "save it as UTF-8"),
        ("wire copy.py", b"", "rename it"),
    ],
    ids=["large", "latin-1", "misnamed"],
)
def test_file_that_no_node_could_run_is_named(copy, name, content, advice):
    (copy / "lib" / name).write_bytes(content)
    with pytest.raises(Invalid, match=f"{name}.*{advice}"):
        release.read_sources("node01", copy)


def test_folder_that_is_no_firmware_is_refused(node, board, tmp_path):
    assert "holds no start.py" in complaint(node("update", "--from", tmp_path))
