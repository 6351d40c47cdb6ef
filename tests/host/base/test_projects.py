"""Which folders are one project, in repositories that git itself has made."""

import errno
import os
import resource
import shutil

import pytest

from host.base import projects
from host.desk.sessions import place
from tests.repositories import git, repository, worktree


def ids(*folders):
    return {projects.of(str(folder)).id for folder in folders}


def test_a_repository_is_one_project_from_its_folders_worktrees_and_links(tmp_path):
    main = repository(tmp_path / "acme/backend")
    (main / "src").mkdir()
    apart, nested = worktree(main, tmp_path / "feature"), worktree(main, main / ".andon/worktrees/k3")
    (tmp_path / "link").symlink_to(main / "src")
    folders = (main, main / "src", main / ".git/refs", apart, nested, tmp_path / "link", main / ".andon/worktrees/gone")
    assert {(each.id, each.name) for each in map(projects.of, map(str, folders))} == {(str(main), "backend")}


def test_namesakes_are_different_projects(tmp_path):
    acme, globex = repository(tmp_path / "acme/backend"), repository(tmp_path / "globex/backend")
    plain = [tmp_path / "a/backend", tmp_path / "b/backend"]
    for folder in plain:
        folder.mkdir(parents=True)
    git(tmp_path, "clone", acme, tmp_path / "clone/backend")
    inner = repository(acme / "vendor/backend")
    assert len(ids(acme, globex, *plain, tmp_path / "clone/backend", inner)) == 6
    assert projects.of(str(acme), "laptop").id == f"laptop:{acme}"


@pytest.mark.parametrize("bare", ["shop.git", "shop/.bare"])
def test_the_worktrees_of_a_bare_repository_are_one_project(tmp_path, bare):
    git(tmp_path, "clone", "--bare", repository(tmp_path / "origin"), bare)
    if bare.endswith(".bare"):
        (tmp_path / "shop/.git").write_text("gitdir: ./.bare\n")
    folders = [tmp_path / bare, *(worktree(tmp_path / bare, tmp_path / "shop" / name) for name in ("one", "two"))]
    assert len(ids(*folders)) == 1
    assert {projects.of(str(folder)).name for folder in folders} == {"shop"}


def test_a_submodule_is_a_project_of_its_own_in_every_worktree(tmp_path):
    main = repository(tmp_path / "shop")
    git(main, "submodule", "add", repository(tmp_path / "lib"), "lib")
    git(main, "commit", "-m", "Add lib")
    other = worktree(main, tmp_path / "feature")
    git(other, "submodule", "update", "--init")
    assert len(ids(main / "lib", other / "lib", worktree(main / "lib", tmp_path / "lib-fix"))) == 1
    assert len(ids(main, main / "lib", tmp_path / "lib")) == 3
    assert projects.of(str(other / "lib")).name == "lib"


def test_a_worktree_that_lost_its_repository_does_not_join_the_one_around_it(tmp_path):
    around, main = repository(tmp_path / "around"), repository(tmp_path / "shop")
    orphan = worktree(main, around / "feature")
    shutil.rmtree(main)
    assert ids(orphan) == {str(orphan)}


def test_the_file_limit_is_an_error_and_never_another_project(tmp_path):
    inner = worktree(repository(tmp_path / "shop"), repository(tmp_path / "around") / "feature")
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (0, limits[1]))
    try:
        root, note = place.project_root(str(inner)), projects.noted(str(inner))
        with pytest.raises(OSError, match=os.strerror(errno.EMFILE)):
            projects.of(str(inner))
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    assert (root, note) == (inner, None)
