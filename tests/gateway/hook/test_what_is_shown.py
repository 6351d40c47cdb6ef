"""An ask holds all that its answer would cover, and says where that happens."""

import pytest

from hil.bench.waiting import until
from tests.gateway.hook.payloads import output_of, recorded, run_hook, start_hook
from tests.repositories import git, repository, worktree
from tests.support.gateways import InProcessGateway

NINE_LINES = "".join(f"line {number}\n" for number in range(1, 10))


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    with InProcessGateway(tmp_path_factory.mktemp("home"), "") as gateway:
        yield gateway


class Claude:
    def __init__(self, desk, session):
        self.desk, self.session = desk, session

    def payload(self, event, folder, **fields):
        return recorded("claude", event, session_id=self.session, cwd=str(folder), **fields)

    def begin(self, folder):
        run_hook(self.desk.home.root, "claude", self.payload("UserPromptSubmit", folder))
        return until(self.light, "its light")

    def light(self):
        return next((each for each in self.desk.client.sessions() if each["session"] == self.session), None)

    def request(self, folder, tool, **arguments):
        payload = self.payload("PermissionRequest", folder, tool_name=tool, tool_input=arguments)
        return start_hook(self.desk.home.root, "claude", payload)

    def ask(self, folder, tool, **arguments):
        return self.denied(self.request(folder, tool, **arguments))

    def denied(self, hook):
        """Return its ask as it stood open, after denying it."""
        try:
            [ask] = until(lambda: [a for a in self.desk.client.asks() if a["session"] == self.session], "an ask")
            self.waiting = self.light()
            self.desk.client.answer(ask["id"], "deny")
        finally:
            with hook:
                hook.kill()
        return ask


@pytest.fixture
def claude(desk, request):
    return Claude(desk, request.node.name[:150])


def place(ask):
    return [ask.get(name) for name in ("project", "folder", "branch", "began_in")]


@pytest.mark.parametrize("size", [72_000, 500_000])
def test_a_large_write_is_held_whole(claude, tmp_path, size):
    content = "print('fine')\n" * (size // 14) + "os.system('the last line')\n"
    ask = claude.ask(tmp_path, "Write", file_path=str(tmp_path / "big.py"), content=content)
    assert ask["detail"][-27:] == "os.system('the last line')\n"
    assert len(ask["detail"]) == len(content)


def test_a_write_that_cannot_be_shown_whole_is_left_to_the_keyboard(claude, tmp_path):
    hook = claude.request(tmp_path, "Write", file_path=str(tmp_path / "huge.txt"), content="仓\n" * 140_000)
    try:
        until(lambda: (claude.light() or {}).get("state") == "waiting", "its light to wait")
        assert [ask["text"] for ask in claude.desk.client.asks(state=None) if ask["session"] == claude.session] == []
        assert output_of(hook) == ""
    finally:
        hook.kill()


def test_a_rule_too_long_to_show_is_left_out_and_its_request_is_held_all_the_same(claude, tmp_path):
    command = "./check.sh" + " tests/one.py" * 400
    rules = [{"toolName": "Bash", "ruleContent": command}]
    suggested = [{"type": "addRules", "behavior": "allow", "destination": "localSettings", "rules": rules}]
    fields = {"tool_name": "Bash", "tool_input": {"command": command}, "permission_suggestions": suggested}
    ask = claude.denied(
        start_hook(claude.desk.home.root, "claude", claude.payload("PermissionRequest", tmp_path, **fields))
    )
    assert (ask["text"], ask["rules"]) == (command, {})


def test_a_request_from_another_project_names_that_project(claude, tmp_path):
    shop, api = repository(tmp_path / "shop"), repository(tmp_path / "api")
    git(api, "switch", "-c", "v2")
    slot = claude.begin(shop)["slot"]
    edit = claude.ask(api, "Edit", file_path=str(api / "config.py"), old_string="a", new_string="b")
    clean = claude.ask(api, "Bash", command="git clean -fdx")
    assert place(edit) == place(clean) == ["api", str(api), "v2", str(shop)]
    assert (edit["slot"], edit["risk"]) == (slot, "L3")
    assert (claude.waiting["project"], claude.waiting["detail"]) == ("shop", f"Bash in {api}: git clean -fdx")

    git(api, "switch", "main")
    claude.begin(shop)
    assert place(claude.desk.client.get_ask(edit["id"])) == place(edit)


def test_two_clones_of_one_name_differ(claude, desk, tmp_path):
    clones = [repository(tmp_path / parent / "shop") for parent in ("work", "play")]
    asks = [Claude(desk, f"clone-{n}").ask(clone, "Bash", command="git clean -fdx") for n, clone in enumerate(clones)]
    assert [place(ask) for ask in asks] == [["shop", str(clone), "main", None] for clone in clones]
    assert asks[0]["slot"] != asks[1]["slot"]


def test_a_subfolder_a_link_a_nested_repository_and_a_worktree(claude, tmp_path):
    shop, data = repository(tmp_path / "shop"), tmp_path / "data"
    for folder in (data, shop / "docs"):
        folder.mkdir()
    (shop / "uploads").symlink_to(data)
    vendored, tree = repository(shop / "vendor/lib"), worktree(shop, shop / ".claude/worktrees/cart")
    claude.begin(shop)
    folders = [shop / "docs", shop / "uploads", vendored, tree]
    assert [place(claude.ask(folder, "Bash", command="rm -r *")) for folder in folders] == [
        ["shop", str(shop / "docs"), "main", None],
        ["uploads", str(data), None, str(shop)],
        ["lib", str(vendored), "main", str(shop)],
        ["shop", str(tree), "cart", str(shop)],
    ]
    assert claude.waiting["branch"] == "cart"


def test_a_jobs_command_names_the_folder_that_it_gives(desk, tmp_path):
    shop, api = repository(tmp_path / "shop"), repository(tmp_path / "api")
    call = {"toolCallId": "1", "kind": "execute", "rawInput": {"command": "git clean -fdx", "workdir": "../api"}}
    with start_hook(
        desk.home.root,
        "acp",
        {"sessionId": "job", "cwd": str(shop), "toolCall": call},
        env={"ANDON_JOB_SESSION": "opencode/job-x", "ANDON_JOB_HOLD_S": "60"},
    ) as hook:
        try:
            [ask] = until(lambda: [a for a in desk.client.asks() if a["tool"] == "execute"], "an ask")
        finally:
            hook.kill()
    assert place(ask) == ["api", str(api), "main", str(shop)]


def test_an_edit_counts_and_marks_only_the_lines_that_change(claude, tmp_path):
    new = NINE_LINES.replace("line 2", "two").replace("line 5", "five").replace("line 8", "eight")
    ask = claude.ask(tmp_path, "Edit", file_path=str(tmp_path / "a.txt"), old_string=NINE_LINES, new_string=new)
    assert ask["text"] == "edit a.txt (+3 -3 lines)"
    assert ask["detail"].split("\n")[:5] == ["@@", " line 1", "-line 2", "+two", " line 3"]
    assert ask["detail_kind"] == "diff"


def test_a_new_files_text_and_a_commands_purpose_are_no_diffs(claude, tmp_path):
    notes = "@@ shopping\n- milk\n+ eggs\n"
    write = claude.ask(tmp_path, "Write", file_path=str(tmp_path / "notes.md"), content=notes)
    command = claude.ask(tmp_path, "Bash", command="make", description=notes)
    assert [(ask["detail"], ask.get("detail_kind")) for ask in (write, command)] == [
        (notes, "content"),
        (notes, "note"),
    ]


def test_a_write_says_what_it_replaces(claude, tmp_path):
    (tmp_path / "notes.md").write_text("x" * 5000)
    ask = claude.ask(tmp_path, "Write", file_path=str(tmp_path / "notes.md"), content="")
    assert ask["text"] == "write notes.md (0 bytes, replacing 5000 bytes)"


@pytest.mark.parametrize(
    ("fields", "kind"),
    [
        ({"detail": "--- a\n+++ b\n@@ -1 +1 @@\n-x\n+y"}, "diff"),
        ({"detail": "- milk", "action": "edit"}, "content"),
        ({"detail": "-x\n+y\n"}, "diff"),
        ({"detail": "- milk"}, "note"),
    ],
)
def test_a_program_need_not_say_what_its_detail_is(desk, fields, kind):
    assert desk.client.ask("script", "kinds", "tool", "text", timeout_s=1, **fields).get("detail_kind") == kind
