import pytest

from tests.gateway.team.scratch_team import ScratchTeam

NOTES = {
    "farm.md": (
        "# Farm\n\n## Animals\n\nThe goats are fed at six in the morning. They eat barley.\n\n"
        "Bramble guards the sheep.\n\n## Machines\n\nThe tractor is serviced every 200 hours.\n"
    ),
    "dogs.csv": "Dog,Breed,Vet\nBramble,Maremma,Dr Osei\nPip,Collie,Dr Lund\n",
    "notes/市场.txt": "集市每周六上午开放。摊位费是五十元。\n",
}


@pytest.fixture
def folder(tmp_path):
    root = tmp_path / "my files"
    for name, text in NOTES.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, encoding="utf-8")
    return root


@pytest.fixture
def team(tmp_path):
    """A home with no gateway running, and a temporary folder of its own."""
    with ScratchTeam(tmp_path / "home", tmp_path) as team:
        team.env["TMPDIR"] = team.scratch.name
        yield team
