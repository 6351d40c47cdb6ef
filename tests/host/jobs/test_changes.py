"""Whether work changed a folder, which decides on a fallback and on whether a goal is getting anywhere."""

from host.jobs.changes import fingerprint
from tests import repositories
from tests.repositories import git


def test_only_the_repository_s_own_gitignore_makes_a_file_not_count(repository, tmp_path):
    (tmp_path / "excluded").write_text("*.md\n")
    git(repository, "config", "core.excludesFile", tmp_path / "excluded")
    (repository / ".git/info/exclude").write_text("*.txt\n")
    (repository / ".gitignore").write_text("*.log\n")
    for name, counts in (("plan.md", True), ("notes.txt", True), ("build.log", False)):
        before = fingerprint(str(repository), tmp_path / "home")
        (repository / name).write_text("new")
        assert (fingerprint(str(repository), tmp_path / "home") != before) == counts, name


def test_an_edit_in_a_submodule_counts(repository, tmp_path):
    library = repositories.with_a_file(tmp_path / "library")
    git(repository, "-c", "protocol.file.allow=always", "submodule", "add", library)
    before = fingerprint(str(repository), tmp_path / "home")
    (repository / "library/src/name").write_text("changed")
    assert before and fingerprint(str(repository), tmp_path / "home") not in (before, None)


def test_a_job_s_own_folder_counts_though_a_repository_holds_the_gateway_s_home(repository):
    (own := repository / "home/work/ci-job").mkdir(parents=True)
    before = fingerprint(str(own), repository / "home")
    (own / "report.md").write_text("new")
    assert before and fingerprint(str(own), repository / "home") not in (before, None)
