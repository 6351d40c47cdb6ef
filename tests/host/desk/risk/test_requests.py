import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    ("tool", "text", "level"),
    [
        ("run_shell_command", "ls", "L1"),
        ("Bash", " ", "L3"),
        ("BASH", "rm -rf x", "L4"),
        ("Read", "src/a.py", "L1"),
        ("read_file", "my notes/a b.md", "L1"),
        ("Glob", "**/*.{py,md}", "L1"),
        ("Read", "loop/a.py", "L1"),
        ("Read", "out/a.py", "L3"),
        ("Read", '{"file_path": "/etc/hosts"}', "L3"),
        ("Read", "", "L3"),
        ("Read", "~/.ssh/id_ed25519", "L4"),
        ("Read", "state/token", "L4"),
        ("Write", "a.py (6 bytes)", "L2"),
        ("MultiEdit", "文档/rm -rf.md", "L2"),
        ("Edit", "../a.py", "L3"),
        ("Edit", "C:\\Users\\a.py", "L3"),
        ("Write", "/etc/hosts (6 bytes)", "L4"),
        ("Write", ".git/hooks/pre-commit (6 bytes)", "L4"),
        ("Edit", ".claude/settings.local.json", "L4"),
        ("Write", ".pi/mcp.json", "L4"),
        ("Edit", "~/.ZSHRC", "L4"),
        ("apply_patch", "*** Begin Patch\n*** Update File: a.py\n+x = '/etc/hosts'\n*** End Patch", "L2"),
        ("apply_patch", "*** Update File: a.py\n*** Move to: ../a.py", "L3"),
        ("WebFetch", "https://example.com/?a=1&b=2", "L3"),
        ("Mystery", "ls", "L3"),
        ("Mystery", "git push --force", "L4"),
        ("mcp__db__query", '{"sql": "DROP TABLE users"}', "L4"),
        ("mcp__forge__delete_repository", "{}", "L4"),
    ],
)
def test_a_tool_is_known_by_its_name(rated, tool, text, level):
    assert rated(text, tool=tool).level == level


def test_a_stated_action_and_its_paths_outrank_name_and_text(rated, user_home):
    inside = str(user_home / "project/a.py")
    assert rated("/etc/hosts", tool="Mystery", action="edit", paths=[inside]).level == "L2"
    assert rated("a.py", tool="Read", action="edit", paths=[inside, "../b.py"]).level == "L3"
    assert rated("ls", action="other").level == "L3"
    assert rated("", action="other", paths=["state/gateway.toml"]).level == "L4"


def test_a_search_tool_may_not_sweep_up_the_gateways_home(rated, user_home):
    assert rated("token", tool="Grep", action="read", paths=[str(user_home)]).level == "L4"
    assert rated(str(user_home), tool="LS").level == "L3"


@pytest.mark.parametrize(
    ("tool", "text", "level"),
    [
        ("Bash", "ls -la", "L1"),
        ("Bash", "cd src && echo x > ../a.py", "L2"),
        ("Read", "src/../a.py", "L1"),
        ("Read", "src/../../a.py", "L3"),
        ("Write", "a.py", "L2"),
        ("Write", "/abs/a.py (6 bytes)", "L3"),
        ("Write", "~/.local/share/andon/gateway.toml", "L4"),
    ],
)
def test_with_no_folder_known_only_relative_paths_are_inside(rated, tool, text, level):
    assert rated(text, tool=tool, cwd=None, project_root=None).level == level


def test_a_folder_that_holds_the_users_home_is_no_project(rated, user_home):
    for root in (str(user_home), str(user_home.parent), "/"):
        assert rated("notes.md", tool="Read", cwd=root, project_root=root).level == "L3"
        assert rated("echo x > notes.md", cwd=root, project_root=root).level == "L3"


def test_paths_count_from_the_working_folder(rated, user_home):
    assert rated("cat ../a.py", cwd=str(user_home / "project/src")).level == "L1"
    assert rated("ls", cwd=str(user_home / "elsewhere")).level == "L3"


def test_a_project_reached_through_a_link_is_still_the_project(rated, user_home):
    link = user_home / "link"
    link.symlink_to("project")
    assert rated(f"cat a.py {user_home}/project/b.py", cwd=str(link), project_root=str(link)).level == "L1"


PATTERNS = {
    "L1": ["make test*", "cat *", "gateway *", "bash *", "WebFetch", "/opt/*"],
    "L2": ["rm -rf build"],
    "L3": ["make test-live*", "Glob"],
    "L4": ["terraform apply*", "*.pem", "migrations/*"],
}


@pytest.mark.parametrize(
    ("tool", "text", "level"),
    [
        ("Bash", "make test -j4", "L1"),
        ("Bash", "timeout 60 make test", "L1"),
        ("Bash", "rm -rf build", "L2"),
        ("Bash", "make test-live", "L3"),
        ("Bash", "make test && make install", "L3"),
        ("Bash", "make test > /tmp/log", "L3"),
        ("Bash", "LD_PRELOAD=x.so make test", "L3"),
        ("Bash", "./x/make test", "L3"),
        ("Bash", "make test 'unclosed", "L3"),
        ("Bash", "make test $(rm -r x)", "L4"),
        ("Bash", "sudo make test", "L4"),
        ("Bash", "bash -c 'ls; rm -r x'", "L4"),
        ("Bash", "cat state/token", "L4"),
        ("Bash", "gateway allow 7", "L4"),
        ("Bash", "ls; env /opt/bin/terraform apply", "L4"),
        ("Bash", "uv run terraform apply", "L4"),
        ("Bash", "head keys/a.pem", "L4"),
        ("Edit", "src/../migrations/1.sql", "L4"),
        ("Glob", "*.py", "L3"),
        ("WebFetch", "https://example.com", "L3"),
        ("Read", "/opt/a.txt", "L3"),
    ],
)
def test_patterns_raise_anything_and_lower_only_their_command(rated, tool, text, level):
    assert rated(text, tool=tool, patterns=PATTERNS).level == level


def test_importing_the_package_does_not_load_the_parser():
    script = "import sys, host.desk.risk; sys.exit('tree_sitter' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
