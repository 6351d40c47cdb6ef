"""Real repositories, made without the settings of whoever runs the tests."""

import os
import subprocess

SETTINGS = ("user.name=Test", "user.email=test@example.com", "protocol.file.allow=always", "init.defaultBranch=main")
COMMIT = "git -c user.name=A -c user.email=a@example.com commit -q --allow-empty -m Second"


def git(folder, *arguments):
    options = [part for setting in SETTINGS for part in ("-c", setting)]
    env = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    command = ["git", *options, *arguments]
    return subprocess.run(command, cwd=folder, env=env, check=True, capture_output=True, text=True).stdout


def repository(folder):
    folder.mkdir(parents=True)
    git(folder, "init")
    git(folder, "commit", "--allow-empty", "-m", "Begin")
    return folder


def worktree(main, folder):
    git(main, "worktree", "add", folder)
    return folder


def with_a_file(folder):
    (folder / "src").mkdir(parents=True)
    (folder / "src" / "name").write_text("original\n")
    git(folder, "init")
    git(folder, "add", ".")
    git(folder, "commit", "-m", "First")
    return folder


def slow_checkout(repository, gate, files=2):
    """A checkout stops at the gate, with one of the files in `slow/` written."""
    (repository / "slow").mkdir()
    for number in range(files):
        (repository / "slow" / f"{number:03}").write_text(f"{number}\n")
    (repository / ".gitattributes").write_text("slow/001 filter=held\n")
    git(repository, "add", ".")
    git(repository, "commit", "-m", "Slow")
    git(repository, "config", "filter.held.smudge", f"{gate.hold}; cat")
