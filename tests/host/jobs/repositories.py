"""Real git repositories for jobs to work in."""

import subprocess

COMMIT = "git -c user.name=A -c user.email=a@example.com commit -q --allow-empty -m Second"


def git(folder, *arguments):
    command = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com", "-C", folder, *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def create(folder):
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
