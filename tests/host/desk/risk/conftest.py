import pytest

from gateway.agents.for_desk import agent_paths
from host.desk.risk import RiskRules, rate


@pytest.fixture
def user_home(tmp_path):
    home = tmp_path / "ada"
    for folder in ("project/src", "elsewhere", ".ssh", ".local/share/andon"):
        (home / folder).mkdir(parents=True)
    (home / "project/out").symlink_to(home / "elsewhere")
    (home / "project/state").symlink_to(home / ".local/share/andon")
    (home / "project/loop").symlink_to("loop")
    return home


@pytest.fixture
def rated(user_home):
    """Rates a request made in ~/project. The text is only ever rated, never run."""
    project, guarded = str(user_home / "project"), agent_paths(user_home)

    def rated(text, *, patterns=None, **request):
        defaults = {"tool": "Bash", "action": None, "paths": [], "cwd": project, "project_root": project}
        rules = RiskRules(user_home / ".local/share/andon", user_home, guarded, patterns or {})
        return rate(text=text, rules=rules, **defaults | request)

    return rated
