"""Real repositories, made without the settings of whoever runs the tests."""

import os
import subprocess

SETTINGS = ("user.name=Test", "user.email=test@example.com", "protocol.file.allow=always", "init.defaultBranch=main")


def git(folder, *arguments):
    options = [part for setting in SETTINGS for part in ("-c", setting)]
    env = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    subprocess.run(["git", *options, *arguments], cwd=folder, env=env, check=True, capture_output=True)


def repository(folder):
    folder.mkdir(parents=True)
    git(folder, "init")
    git(folder, "commit", "--allow-empty", "-m", "Begin")
    return folder


def worktree(main, folder):
    git(main, "worktree", "add", folder)
    return folder
