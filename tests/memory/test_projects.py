"""What is known in one project reaches all of it, and no other."""

import json
import shutil

import pytest

from gateway.client import AndonError
from hil.bench.waiting import until
from memory import Memory, NewEntry, Project, Scope
from tests.memory.calls import AGENTS, LESSON, TASK, command, memory, outcome, told
from tests.repositories import git, repository, worktree
from tests.support.gateways import InProcessGateway

pytestmark = pytest.mark.heavy


@pytest.fixture
def gateway(start_gateway):
    return start_gateway(AGENTS)


@pytest.fixture
def acme(tmp_path):
    return repository(tmp_path / "acme/backend")


@pytest.fixture
def globex(tmp_path):
    return repository(tmp_path / "globex/backend")


def test_a_job_is_not_told_the_task_of_one_in_a_repository_of_the_same_name(gateway, acme, globex):
    first = gateway.client.run(f"echo '{TASK} as the user roadrunner' | rev", agent="sh", cwd=str(acme))
    entry = outcome(gateway, first)
    assert gateway.client.run(TASK, agent="echo", cwd=str(globex))["result"] == TASK
    assert "roadrunner" in gateway.client.run(TASK, agent="echo", cwd=str(acme))["result"]
    assert (entry["project"], entry["project_id"]) == ("backend", str(acme))


def test_a_worktree_has_its_repositorys_lessons_and_not_those_of_its_namesake(gateway, acme, globex, tmp_path):
    ours, theirs = worktree(acme, tmp_path / "a/feature"), worktree(globex, tmp_path / "g/feature")
    own = memory(gateway, "add", LESSON, "--project", ".", cwd=acme)["id"]
    other = memory(gateway, "add", LESSON, "--project", ".", cwd=theirs)["id"]
    assert (told(gateway, ours), told(gateway, globex)) == ([own], [other])
    assert [each["id"] for each in memory(gateway, "list", "--project", ".", cwd=ours)["items"]] == [own]
    assert [each["id"] for each in gateway.client.list_memory(project="backend")] == [other, own]
    assert [each["id"] for each in gateway.client.list_memory(project=str(globex))] == [other]


def test_a_session_in_a_worktree_shows_its_repository_and_its_branch(gateway, acme, tmp_path):
    gateway.client.report("claude", "one", "working", cwd=str(worktree(acme, tmp_path / "feature")))
    [session] = gateway.client.sessions()
    assert (session["project"], session["branch"]) == ("backend", "feature")


def test_an_outcome_reaches_the_repository_though_its_worktree_is_gone(gateway, acme, tmp_path):
    feature = worktree(acme, tmp_path / "feature")
    job = gateway.client.run(f"git worktree remove {feature}; echo '{TASK}' | rev", agent="sh", cwd=str(feature))
    entry = outcome(gateway, job)
    assert not feature.exists()
    assert told(gateway, acme) == [entry["id"]]


@pytest.mark.slow
def test_a_job_in_a_worktree_of_its_own_writes_for_the_repository(gateway, acme):
    script = command("memory", "add", LESSON, "--kind", "lesson", "--project", ".")
    lesson = gateway.client.run(script, agent="sh", cwd=str(acme), worktree=True)["result"].strip()
    assert lesson in told(gateway, acme)


@pytest.mark.slow
def test_a_search_in_a_job_keeps_to_its_project(gateway, acme, globex):
    everywhere = gateway.client.remember(f"{LESSON}!")["id"]
    own = memory(gateway, "add", LESSON, "--project", ".", cwd=acme)["id"]
    memory(gateway, "add", "Our VPN is at globex.example", "--project", ".", cwd=globex)
    found = gateway.client.run(command("memory", "search", "VPN", "--json"), agent="sh", cwd=str(acme))["result"]
    assert {each["id"] for each in json.loads(found)["items"]} == {everywhere, own}


def test_facts_of_namesakes_do_not_supersede_each_other(gateway, acme, globex):
    for folder, port in ((acme, 1), (globex, 2), (acme, 3)):
        memory(gateway, "add", "--subject", "db", "--predicate", "port", "--object", port, "--project", ".", cwd=folder)
    assert [each["object"] for each in gateway.client.list_memory()] == ["3", "2"]


def test_a_name_goes_to_the_first_project_that_has_it(gateway, acme, globex, tmp_path):
    lesson = memory(gateway, "add", LESSON, "--project", "backend", cwd=tmp_path)["id"]
    gateway.client.report("claude", "by-hand", "working", cwd=str(acme))
    assert told(gateway, globex) == []
    assert told(gateway, acme) == told(gateway, worktree(acme, tmp_path / "feature")) == [lesson]


def test_a_name_that_fits_two_is_refused_except_inside_one_of_them(gateway, acme, globex, tmp_path):
    for folder in (acme, globex):
        gateway.client.report("claude", folder.parent.name, "working", cwd=str(folder))
    refused = gateway.run("memory", "add", LESSON, "--project", "backend", cwd=tmp_path)
    assert refused.returncode and str(acme) in refused.stderr and str(globex) in refused.stderr
    with pytest.raises(AndonError, match="give the path"):
        gateway.client.remember(LESSON, project="backend")

    inside = memory(gateway, "add", LESSON, "--project", "backend", cwd=globex)["id"]
    by_path = gateway.client.remember(LESSON, project=str(acme))["id"]
    assert (told(gateway, acme), told(gateway, globex)) == ([by_path], [inside])
    assert memory(gateway, "add", LESSON, "--project", "../../acme/backend", cwd=globex)["id"] == by_path


def test_an_import_under_a_name_that_fits_two_reaches_neither_until_it_is_moved(gateway, acme, globex):
    for folder in (acme, globex):
        gateway.client.report("claude", folder.parent.name, "working", cwd=str(folder))
    gateway.client.import_memory(json.dumps({"text": LESSON, "project": "backend"}).encode())
    [entry] = gateway.client.list_memory(project="backend")
    assert told(gateway, acme) == told(gateway, globex) == []
    shutil.rmtree(acme)
    assert told(gateway, globex) == []
    assert memory(gateway, "projects")["items"] == [{"project": "backend", "project_id": None, "entries": 1}]

    assert memory(gateway, "move", "--from", "backend", "--to", globex)["moved"] == 1
    assert told(gateway, globex) == [entry["id"]]
    assert "gateway memory projects" in gateway.run("memory", "move", "--from", "backend", "--to", str(globex)).stderr


def test_a_routes_project_is_a_name_or_a_path(start_gateway, acme, globex):
    route = '[routes.{}]\nsource = "cron"\ncron = "0 0 1 1 *"\naction = "remember"\nkind = "lesson"\n'
    route += f'template = "{LESSON}"\nproject = "{{}}"\n'
    gateway = start_gateway(AGENTS + route.format("named", "backend") + route.format("placed", globex))
    gateway.client.report("claude", "by-hand", "working", cwd=str(acme))
    for name in ("named", "placed"):
        gateway.client.request("POST", f"/v1/routes/{name}/test", {"payload": {}, "run": True})
    until(lambda: len(gateway.client.list_memory()) == 2, "both entries")
    placed, named = gateway.client.list_memory()
    assert (told(gateway, acme), told(gateway, globex)) == ([named["id"]], [placed["id"]])


def test_a_repository_keeps_its_entries_when_it_is_moved_and_a_copy_has_none(gateway, acme, tmp_path):
    lesson = memory(gateway, "add", LESSON, "--project", ".", cwd=acme)["id"]
    copy = shutil.copytree(acme, tmp_path / "copy/backend")
    moved = acme.rename(tmp_path / "server")
    assert (told(gateway, copy), told(gateway, moved)) == ([], [lesson])
    assert gateway.client.memory_entry(lesson)["project"] == "server"


def test_a_worktree_has_the_skills_that_its_repository_never_committed(gateway, acme, tmp_path):
    file = acme / ".agents/skills/staging-deploy/SKILL.md"
    file.parent.mkdir(parents=True)
    file.write_text("---\nname: staging-deploy\ndescription: Deploys a build to staging.\n---\nUse the VPN.")
    feature = worktree(acme, tmp_path / "feature")
    assert gateway.client.memory_context(TASK, str(feature))["skills"] == ["staging-deploy"]


def test_a_worktree_goes_by_its_repositorys_name_in_a_team_until_it_has_its_own(stopped, acme, globex, tmp_path):
    feature = worktree(acme, tmp_path / "feature")
    stopped.run("team", "join", "shop", "ada", "--agent", "any", cwd=acme)
    assert "ada" in stopped.run("team", "whoami", cwd=feature).stdout
    assert "ada" not in stopped.run("team", "whoami", cwd=globex).stdout
    stopped.run("team", "join", "shop", "bob", "--agent", "any", cwd=feature)
    assert "ada" not in stopped.run("team", "whoami", cwd=feature).stdout


def test_the_owners_git_settings_do_not_change_a_project(gateway, acme, globex):
    git(globex, "config", "core.worktree", acme)
    git(globex, "remote", "add", "origin", acme)
    memory(gateway, "add", LESSON, "--project", ".", cwd=acme)
    assert told(gateway, globex) == []


def test_the_library_goes_on_taking_a_name(tmp_path, acme):
    library = Memory(tmp_path / "memory.db")
    before = library.add(NewEntry(text=LESSON, project="backend"))
    library.meet(Project(str(acme), "backend"))
    assert library.add(NewEntry(text=LESSON, project="backend")).id == before.id
    assert [entry.id for entry in library.relevant(TASK, Scope(("backend",)))] == [before.id]


def test_a_job_from_outside_is_in_no_project_of_the_owners_though_the_home_lies_in_one(tmp_path):
    dotfiles = repository(tmp_path / "ada")
    route = '[routes.ci]\nsource = "mqtt"\naction = "job"\nagent = "echo"\ntemplate = "{{ payload.text }}"\n'
    with InProcessGateway(dotfiles / "andon", AGENTS + route) as gateway:
        memory(gateway, "add", LESSON, "--project", ".", cwd=dotfiles)
        job = gateway.client.request("POST", "/v1/routes/ci/test", {"payload": {"text": TASK}, "run": True})["job"]
        ended = gateway.client.get_job(job, 60)
    assert (ended["state"], ended["entries"]) == ("done", [])
