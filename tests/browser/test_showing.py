"""An ask can be allowed only after what it decides, and where, has been shown truly."""

import pytest
from playwright.sync_api import expect

from tests.browser.browser_user import button, card_of, decide, drawn, go, on_both_screens, press, region

pytestmark = on_both_screens

SCROLL_THROUGH = """async card => {
    const hasMore = () => scrollY + innerHeight < document.body.scrollHeight - 1;
    card.scrollIntoView();
    do {
        await new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)));
        scrollBy(0, innerHeight - 120);
    } while (card.getBoundingClientRect().bottom > innerHeight - 120 && hasMore());
}"""


def numbered(lines, width=40):
    return "".join(f"{f'line {number} ':.<{width - 1}}\n" for number in range(lines))


def write(gateway, folder, path, content):
    fields = {"cwd": str(folder), "action": "edit", "paths": [str(path)], "detail": content}
    return gateway.client.ask("claude", "s", "Write", f"write {path.name}", **fields)


def is_locked(control):
    drawn(control.page)
    return control.evaluate("control => control.disabled")


def test_an_l4_cannot_be_called_read_while_it_is_folded_or_partly_unscrolled(page, gateway, tmp_path):
    ask = write(gateway, tmp_path, gateway.home.owner_token, numbered(500))
    assert ask["risk"] == "L4"
    card = page.get_by_role("article")
    tick, fold = card.get_by_role("checkbox"), card.locator("summary")
    expect(card).to_be_visible()
    assert is_locked(tick)

    press(fold)
    expect(card).to_contain_text("line 499")
    press(button(card, "Skip to the end"))
    expect(button(card, "Go to the part that was not shown")).to_be_visible()
    assert is_locked(tick)
    press(button(card, "Go to the part that was not shown"))
    expect(tick).not_to_be_in_viewport()

    card.evaluate(SCROLL_THROUGH)
    press(tick)
    press(fold)
    expect(button(card, "Show all 500 lines to allow it")).to_be_visible()
    assert is_locked(tick) and is_locked(button(card, "Allow"))
    press(fold)
    expect(card).to_contain_text("line 499")
    decide(card, "Allow")
    assert gateway.client.get_ask(ask["id"])["state"] == "allowed"


def test_a_short_edit_takes_one_press_and_a_long_one_must_be_unfolded(page, gateway, tmp_path):
    long, short = (write(gateway, tmp_path, tmp_path / f"{lines}.txt", numbered(lines)) for lines in (300, 25))
    assert (long["risk"], short["risk"]) == ("L2", "L2")
    card = card_of(page, "300.txt")
    expect(card).to_be_visible()
    button(card, "Allow").scroll_into_view_if_needed()
    assert is_locked(button(card, "Allow"))
    press(button(card, "Show all 300 lines to allow it"))
    press(button(card, "Skip to the end"))
    decide(card, "Allow")

    expect(card_of(page, "25.txt").get_by_text("line 24")).to_be_visible()
    decide(card_of(page, "25.txt"), "Allow")
    assert [gateway.client.get_ask(ask["id"])["state"] for ask in (long, short)] == ["allowed", "allowed"]


def test_a_command_whose_start_was_never_on_the_screen_cannot_be_allowed(page, gateway):
    gateway.client.ask("claude", "s", "Bash", "true\n" * 80)
    gateway.client.ask("claude", "s", "Bash", "curl example.test/x -o x\n" + "true\n" * 150)
    card = card_of(page, "curl")
    button(card, "Allow").evaluate("it => it.scrollIntoView({ block: 'center' })")
    expect(button(card, "Allow")).to_have_js_property("disabled", True)
    card.evaluate(SCROLL_THROUGH)
    decide(card, "Allow")


@pytest.mark.parametrize(
    "content", [numbered(1800), numbered(5000, width=100), "x=1;" * 125_000], ids=["72 KB", "500 KB", "one line"]
)
def test_a_large_content_is_shown_whole(page, gateway, tmp_path, content):
    write(gateway, tmp_path, tmp_path / "big.txt", content)
    card = page.get_by_role("article")
    press(card.locator("summary"))
    assert card.locator("details pre").text_content() == content
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    press(button(card, "Skip to the end"))
    expect(button(card, "Allow")).to_be_in_viewport()
    decide(card, "Allow")


def clone(folder, branch):
    (folder / ".git").mkdir(parents=True)
    (folder / ".git" / "HEAD").write_text(f"ref: refs/heads/{branch}\n")
    return folder


def test_cards_tiles_toasts_and_the_log_tell_two_clones_apart(page, gateway, tmp_path):
    clones = [clone(tmp_path / name / "src" / "shop", "main") for name in ("work", "review")]
    for number, folder in enumerate(clones):
        gateway.client.ask("claude", f"s{number}", "Bash", "git clean -n", cwd=str(folder))
    cards, tiles = page.get_by_role("article"), region(page, "Sessions").get_by_role("listitem")
    expect(cards).to_have_count(2)
    assert cards.first.inner_text().count(str(clones[0])) == 1
    for slot, (name, folder) in enumerate(zip(("work", "review"), clones, strict=True)):
        for shown, path in ((cards.nth(slot), folder), (tiles.nth(slot), f"…/{name}/src/shop")):
            expect(shown).to_contain_text(f"{path} on main")
            expect(shown).to_contain_text(f"slot {slot}")
            expect(shown.locator(".folder b")).to_have_text(f"{name}/")
            assert shown.evaluate("it => it.scrollWidth <= it.clientWidth")

    (clones[0] / "tests").mkdir()
    gateway.client.ask("claude", "s0", "Bash", "make check", cwd=str(clones[0] / "tests"))
    expect(card_of(page, "make check").locator(".folder b")).to_have_text("work/")

    decide(card_of(page, "review/"), "Deny")
    expect(page.get_by_role("status")).to_contain_text("slot 1 …/review/src/shop on main")
    go(page, "Activity")
    expect(region(page, "Latest decisions")).to_contain_text(f"{clones[1]} on mainslot 1")


@pytest.mark.gateway_process
def test_a_folder_is_shown_from_the_home_folder(user, start_gateway, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("HOME", str(tmp_path / "me"))
        gateway = start_gateway()
    page = user.sign_in(gateway)
    for name in ("me", "meg"):
        gateway.client.ask("claude", name, "Bash", "make", cwd=str(tmp_path / name / "shop"))
    expect(page.get_by_role("article").locator(".folder")).to_have_text(["~/shop", str(tmp_path / "meg/shop")])


def test_an_ask_from_outside_its_sessions_folder_says_so(page, gateway, tmp_path):
    shop, api = clone(tmp_path / "shop", "main"), clone(tmp_path / "api", "release")
    gateway.client.report("claude", "s", "working", cwd=str(shop))
    gateway.client.ask("claude", "s", "Bash", "git clean -fdx", cwd=str(api))
    card, where = page.get_by_role("article"), f"{api} on release the session began in {shop}"
    assert card.get_by_role("heading").inner_text() == "api"
    expect(card).to_contain_text(where)
    expect(region(page, "Sessions")).to_contain_text(f"now in …/{tmp_path.name}/api")
    decide(card, "Deny")
    go(page, "Activity")
    expect(region(page, "Latest decisions")).to_contain_text(where)


def test_only_a_diff_is_coloured_and_a_files_tabs_and_line_endings_are_no_alarm(page, gateway, tmp_path):
    write(gateway, tmp_path, tmp_path / "list.md", "- milk\r\n\t+ eggs\r\n+ tea\r\n")
    write(gateway, tmp_path, tmp_path / "Makefile", "@@\n all:\n-\tcc a.c\n+\tcc b.c\u202e\rx\u00a0\u200d\n")
    new, changed = card_of(page, "list.md"), card_of(page, "Makefile")
    expect(changed).to_be_visible()
    assert new.locator("[data-change], mark").count() == 0
    assert new.locator("details pre").text_content() == "- milk\n\t+ eggs\n+ tea\n"
    expect(new.locator(".crlf")).to_have_count(3)

    assert changed.locator("[data-change=removed]").text_content() == "-\tcc a.c\n"
    expect(changed.locator("[data-change=added] mark")).to_have_text(["<U+202E>", "<CR>", "<U+00A0>", "<U+200D>"])
    expect(changed.locator("mark")).to_have_count(4)
