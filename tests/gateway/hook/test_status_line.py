"""The owner's own status line prints as it did before, whatever happens to Andon."""

import json
import os
import stat
import sys

import pytest

from gateway.hook.status_line import MAX_PAYLOAD_BYTES
from tests.gateway.hook.status_lines import kept, payload, redraw, run_line, wrapped

ECHO = "cksum; echo oops >&2; exit 3"
OWN = [
    ECHO,
    "input=$(cat); printf '\\033[32m%s\\033[0m\\n%s' \"${#input}\" 'it'\\''s 家'",
    "echo 'reads nothing'  # a comment }",
    "# switched off",
    "cat <<END\n$0 $# two\nlines\nEND",
    "env | grep -v '^_=' | sort; umask; pwd",
    "yes | head -1",
    "exec wc -c",
    "echo later &",
    "echo ends on \\",
    "echo saved on Windows\r\necho 'too'\r\n",
    "alias say=echo\nsay 'read line by line' 2>/dev/null",
]
BAD = {
    "nothing": b"",
    "no UTF-8": b'{"session_id": "\xff\x00"}\n\n',
    "cut off": b'{"session_id": "s", "cost": {',
    "no object": b"[1]",
    "nested": b"[" * 200_000,
    "huge": json.dumps(payload(1, padding="x" * 3 * MAX_PAYLOAD_BYTES)).encode(),
    "no session": json.dumps(payload(1, session=None)).encode(),
    "an odd session": json.dumps(payload(1, session=["s"])).encode(),
}


@pytest.mark.parametrize("shell", ["/bin/sh", "bash"])
def test_output_errors_and_exit_code_are_the_owner_s(tmp_path, shell):
    given = payload()
    for own in OWN:
        assert run_line(wrapped(tmp_path, own), given, shell) == run_line(own, given, shell), own
    assert len(kept(tmp_path)) == 1
    open_ended = "cat <<END\nto the end"  # bash warns of it, with a line's number
    assert run_line(wrapped(tmp_path, open_ended), given, shell)[0] == run_line(open_ended, given, shell)[0]


@pytest.mark.parametrize("name", BAD)
def test_a_bad_payload_reaches_the_owner_whole_and_is_not_kept(tmp_path, name):
    for own in (ECHO, "echo 'reads nothing'"):
        assert run_line(wrapped(tmp_path, own), BAD[name]) == run_line(own, BAD[name])
    assert not kept(tmp_path)


@pytest.mark.parametrize("fault", ["no home", "folder is a file", "disk full", "no Python", "no Andon"])
def test_no_fault_of_andon_s_shows(tmp_path, fault):
    line, given = wrapped(tmp_path / "gone" if fault == "no home" else tmp_path, ECHO), payload()
    if fault == "folder is a file":
        (tmp_path / "status-lines").touch()
    line = {
        "disk full": f"ulimit -f 0; {line}",
        "no Python": line.replace(sys.executable, str(tmp_path / "python")),
        "no Andon": line.replace("-m gateway", "-m uninstalled"),
    }.get(fault, line)
    assert run_line(line, given) == run_line(ECHO, given)
    assert not kept(tmp_path) and not (tmp_path / "gone").exists()


def test_a_file_that_never_answers_does_not_hold_the_line(tmp_path):
    redraw(tmp_path, payload())
    [path] = kept(tmp_path)
    path.unlink()
    os.mkfifo(path)
    redraw(tmp_path, payload())


def test_a_redraw_that_changes_no_figure_writes_nothing(tmp_path):
    redraw(tmp_path, payload(0.5))
    first = kept(tmp_path)
    redraw(tmp_path, payload(0.5, session_name="renamed"))
    assert kept(tmp_path) == first
    redraw(tmp_path, payload(0.6))
    assert kept(tmp_path) != first
    assert [stat.S_IMODE(path.stat().st_mode) for path in first] == [0o600]


@pytest.mark.parametrize("absurd", [None, -1, 1e12, 10**400, "42", True, [], {}, float("nan"), float("inf")], ids=type)
def test_missing_null_and_absurd_figures_change_nothing(tmp_path, absurd):
    redraw(tmp_path, payload(0.5))
    first = kept(tmp_path)
    redraw(tmp_path, payload(absurd, context=absurd, five_hour=absurd))
    redraw(tmp_path, {"session_id": "s"} | dict.fromkeys(("cost", "context_window", "rate_limits"), absurd))
    redraw(tmp_path, payload(90_000))
    assert kept(tmp_path) == first


def test_a_job_s_cli_is_no_session(tmp_path):
    redraw(tmp_path, payload(0.5), ANDON_JOB_SESSION="worker/job-1")
    assert not kept(tmp_path)


@pytest.mark.parametrize("cli", ["claude", "copilot"])
def test_it_loads_nothing_slow(tmp_path, cli):
    line = f"{sys.executable} -X importtime -EP -m gateway status-line {cli} --home {tmp_path}"
    loaded = {row.rpartition("|")[2].strip() for row in run_line(line, payload())[1].decode().splitlines()}
    assert kept(tmp_path) and "gateway.hook.status_line" in loaded
    assert not loaded & {"json", "re", "subprocess", "typing", "enum", "socket", "_socket", "pathlib"}
