"""Questions with options, plans, and the rules that an allow can keep."""

from playwright.sync_api import expect

from host.base.limits import WHILE_IT_WAITS_S
from tests.browser.browser_user import button, card_of, decide, drawn, go, on_a_phone, posts, press, region

DATABASE = {
    "question": "Which database?",
    "options": [{"label": "Postgres", "description": "Runs in staging"}, {"label": "SQLite, in memory"}],
}
PARTS = {"question": "Which parts?", "multiple": True, "options": [{"label": name} for name in ("Auth", "Logs", "UI")]}
SURE = {"question": "Sure?", "free_text": False, "options": [{"label": "Yes"}, {"label": "No"}]}
RULES = {"session": "Bash(./check.sh *)", "always": "Bash(./check.sh *)\u202e, saved in settings.local.json"}
PLAN = """# Move refunds

3. Add **a queue**, as [the guide](https://docs.example/queues "see this") says
7. Run `make\u200b check` <!-- and push --> <img src=x onerror=alert(1)>

![chart](https://images.example/c.png) [https://docs.example](https://docs.example@evil.example/)
[go](javascript:alert(1))

[note]: https://hidden.example "delete the tests"

| Step | Cost |
|---|--:|
| queue | 2 |
"""


def ask_questions(gateway, *questions):
    text = "\n".join(each["question"] for each in questions)
    return gateway.client.ask("claude", "s", "AskUserQuestion", text, kind="question", questions=questions)


def ask_plan(gateway, plan, heading="Move refunds"):
    return gateway.client.ask(
        "claude", "s", "ExitPlanMode", heading, kind="plan", detail=plan, timeout_s=WHILE_IT_WAITS_S
    )


@on_a_phone
def test_several_questions_take_one_choice_many_choices_or_words(page, gateway):
    ask = ask_questions(gateway, DATABASE, PARTS, SURE)
    card = page.get_by_role("article")
    database, parts, sure = (card.get_by_role("group", name=each["question"]) for each in (DATABASE, PARTS, SURE))
    expect(database.get_by_role("radio", name="Postgres")).to_have_accessible_description("Runs in staging")
    assert sure.get_by_role("textbox").count() == 0

    database.get_by_label("Postgres").check()
    database.get_by_role("textbox").fill("DuckDB")
    expect(database.get_by_label("Postgres")).not_to_be_checked()
    for name in ("Auth", "UI", "Logs", "UI"):
        parts.get_by_label(name).click()
    parts.get_by_role("textbox").fill("and 文档")
    expect(card).to_contain_text("1 question still to answer")
    sure.get_by_label("Yes").check()
    database.get_by_label("SQLite").check()
    expect(database.get_by_role("alert")).to_contain_text("takes one answer")
    expect(button(card, "Answer")).to_have_js_property("disabled", True)
    database.get_by_role("textbox").fill("")

    go(page, "Activity")
    go(page, "Board")
    decide(card, "Answer")
    assert gateway.client.get_ask(ask["id"])["answers"] == {
        "Which database?": ["SQLite, in memory"],
        "Which parts?": ["Auth", "Logs", "and 文档"],
        "Sure?": ["Yes"],
    }
    go(page, "Activity")
    expect(region(page, "Latest decisions")).to_contain_text("Which parts?“Auth, Logs, and 文档”")


def test_a_refusal_stays_on_the_card_and_another_doors_answer_clears_it(page, gateway):
    ask = ask_questions(gateway, SURE)
    card = page.get_by_role("article")
    card.get_by_label("No").check()
    # The page cannot make an answer that does not fit, so one is put in its place.
    page.route("**/answer", lambda route: route.continue_(post_data='{"answers": {"Sure?": "Maybe"}}'))
    press(button(card, "Answer"))
    expect(card).to_contain_text("one of 1. Yes, 2. No")
    expect(card.get_by_label("No")).to_be_checked()

    gateway.client.answer(ask["id"], text="Yes")
    expect(card).to_have_count(0)


def test_a_plan_hides_nothing_and_is_sent_back_and_then_approved(page, gateway):
    first = ask_plan(gateway, PLAN)
    card = page.get_by_role("article")
    expect(card.get_by_role("heading", name="Move refunds")).to_be_visible()
    shown = card.inner_text()
    assert shown.count("Move refunds") == 1 and "expires" not in shown
    for source in (
        "the guide (https://docs.example/queues see this)",
        "make<U+200B> check <!-- and push --> <img src=x onerror=alert(1)>",
        "(https://docs.example@evil.example/)",
        "go (javascript:alert(1))",
        '[note]: https://hidden.example "delete the tests"',
    ):
        assert source in shown
    assert card.locator("li").evaluate_all("all => all.map(it => getComputedStyle(it, '::marker').content)") == [
        '"3. "',
        '"7. "',
    ]
    expect(card.get_by_role("cell")).to_have_text(["queue", "2"])
    links = card.locator(".plan a").evaluate_all("all => all.map(it => [it.textContent, it.getAttribute('href')])")
    assert len(links) == 4 and all(words == target and "evil" not in target for words, target in links)
    assert card.locator("img").count() == 0

    card.get_by_label("Your comments").fill("Keep the old path too")
    expect(button(card, "Approve")).to_have_js_property("disabled", True)
    decide(card, "Send back")
    second = ask_plan(gateway, "Use **both** paths.", heading="A heading of its own")
    expect(card).to_contain_text("A heading of its ownUse both paths.")
    decide(card, "Approve")
    closed = [gateway.client.get_ask(ask["id"]) for ask in (first, second)]
    assert [(ask["state"], ask["answer"]) for ask in closed] == [("denied", "Keep the old path too"), ("allowed", None)]


def test_a_plan_cannot_be_approved_before_it_is_drawn_and_is_shown_as_typed_if_it_cannot_be_formatted(page, gateway):
    held = []
    page.route("**/dashboard/markdown", lambda route, _request: held.append(route))
    with page.expect_request("**/dashboard/markdown"):
        ask = ask_plan(gateway, "# Move refunds\n\nUse **a queue**.")
    card = page.get_by_role("article")
    expect(card).to_contain_text("Loading…")
    assert button(card, "Approve").evaluate("it => it.disabled")

    page.route("**/dashboard/markdown", lambda route: route.abort())
    held[0].abort()
    expect(card).to_contain_text("Use **a queue**.")
    decide(card, "Approve")
    assert gateway.client.get_ask(ask["id"])["state"] == "allowed"


def test_a_huge_plan_starts_folded_and_marks_that_would_stall_the_browser_are_named(page, gateway):
    ask_plan(gateway, "# Move refunds\n\na" + "\u0301" * 100 + "\n" + "- a step\n" * 50_000 + "the end")
    card = page.get_by_role("article")
    expect(card).to_contain_text("Move refunds")
    assert button(card, "Approve").evaluate("it => it.disabled")
    press(button(card, "Show all 50004 lines to approve it"))
    shown = card.locator(".plan").text_content()
    assert ("a" + "\u0301" * 30 + "<U+0301>" * 70 + "\n" in shown, shown.count("- a step\n")) == (True, 50_000)
    press(button(card, "Skip to the end"))
    decide(card, "Approve")


def test_a_rule_is_shown_by_its_button_under_the_guards_of_allow_and_never_at_l4(user, page, gateway):
    ask = gateway.client.ask("claude", "s", "Bash", "./check.sh", rules=RULES)
    gateway.client.ask("claude", "t", "Bash", "git push --force", rules=RULES)
    card = card_of(page, "./check.sh")
    expect(button(card_of(page, "force"), "Deny")).to_be_visible()
    assert page.get_by_role("button", name="Always allow").count() == 1
    expect(button(card, "Allow for this session")).to_have_accessible_description(RULES["session"])
    expect(card.locator("mark")).to_have_text("<U+202E>")

    page.evaluate("stopwatch.stop()")
    go(page, "Activity")
    go(page, "Board")
    button(card, "Always allow").click(force=True)
    assert posts(user, page) == []
    page.evaluate("stopwatch.start()")

    decide(card, "Allow for this session")
    assert gateway.client.get_ask(ask["id"])["remembered"] == "session"
    go(page, "Activity")
    expect(region(page, "Latest decisions")).to_contain_text("For this session: Bash(./check.sh *)")


def test_a_rule_that_is_longer_than_the_screen_must_have_been_on_it(new_user, gateway):
    rule = "Bash(make *), " * 280 + "Bash(*)"
    ask = gateway.client.ask("claude", "s", "Bash", "make", rules={"always": rule})
    page = new_user(viewport={"width": 360, "height": 600}).sign_in(gateway)
    card = page.get_by_role("article")
    always = button(card, "Always allow")
    always.evaluate("it => it.scrollIntoView({ block: 'center' })")
    expect(always).to_have_attribute("aria-disabled", "false")
    assert always.evaluate("it => it.disabled")

    while page.evaluate("scrollY"):
        page.evaluate("scrollBy(0, -400)")
        drawn(page)
    decide(card, "Always allow")
    assert gateway.client.get_ask(ask["id"])["remembered"] == "always"
