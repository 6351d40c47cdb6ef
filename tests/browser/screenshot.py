"""Retakes the docs' pictures: `python -m tests.browser.screenshot`. Given a folder, it saves every page there.

The gateway, the broker, the nodes' firmware and the browser are real. The agents are scripted.
"""

import json
import sys
import time
from contextlib import ExitStack
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import tomlkit

from gateway.demo.scratch import ScratchGateway
from gateway.nodes.boards.hardware import resolve
from gateway.nodes.emulated import emulated_node
from gateway.system.programs import cache_folder
from gateway.web.links import new_link
from hil.bench.waiting import until
from host.base.limits import WHILE_IT_WAITS_S
from tests.browser.chromium import chromium

ROOT = Path(__file__).parents[2]
DESKTOP, PHONE = {"width": 1360, "height": 1420}, {"width": 390, "height": 844}
PAGES = ("board", "jobs", "activity", "memory", "team", "health", "usage", "recap")
# Each session's agent, branch and title, and its states by how many minutes ago they began.
SESSIONS = {
    "shop": ("claude", "fix/refunds", "Fix partial refunds", "55 working 41 waiting 38 working 24 done 19 working"),
    "billing-api": ("codex", "main", "Export invoices", "48 working 30 waiting 23 working 12 waiting 11 working"),
    "docs": ("gemini", "guide", "Write the upgrade guide", "52 working 36 done 29 working 4 done"),
    "infra": ("claude", "terraform-1.9", "Upgrade Terraform", "33 working 26 error 17 working"),
    "search": ("opencode", "reindex", "Speed up the reindex", "39 working 21 idle 8 working"),
    "mobile": ("copilot", "offline-sync", "Sync while offline", "44 working 34 waiting 32 working 14 limited"),
}
TEXTS = {
    "docs": {"message": "The upgrade guide is ready for review. It covers **all three** breaking changes."},
    "infra": {"activity": "Edit: modules/network/main.tf"},
    "search": {"activity": "Bash: cargo bench"},
}
MESSAGE = """The export works, and `pytest tests/invoices` passes. To upload the files it needs a storage account:

| Account | Region | Used by |
|---|---|---|
| `billing-prod` | eu-west-1 | the nightly report |
| `billing-archive` | eu-north-1 | nothing yet |

Which account should I use?"""
PLAN = """# Round refunds once

Partial refunds lose a cent, because each line is rounded **before** the sum.

## Steps

1. Sum in cents in `refunds/total.py`, and round the result.
2. Add a test for three lines of 3.33, as [the report](https://tracker.example/shop/412) has them.
3. Run the checks:

   ```sh
   ./check.sh --all
   ```

> Refunds that were already paid are left alone.
"""
QUESTIONS = [
    {
        "question": "Where should the index be kept?",
        "options": [
            {"label": "On disk", "description": "Survives a restart, and takes 4 GB"},
            {"label": "In memory", "description": "Twice as fast, but is rebuilt at each start"},
        ],
    },
    {
        "question": "Which fields should be searched?",
        "multiple": True,
        "options": [{"label": "Title"}, {"label": "Body"}, {"label": "Comments"}],
    },
]
# Each session's context use in percent, and its tokens and cost on a usual day.
SPENDING = {
    "shop": (42, 3_400_000, 4.1),
    "billing-api": (18, 2_100_000, None),
    "docs": (None, 600_000, None),
    "infra": (86, 1_900_000, 2.6),
    "search": (31, 800_000, 0.7),
}
# The percentage used, and the hours until the reset, of the five hours and of the week.
QUOTAS = {"shop": ((84, 1.6), (37, 98)), "billing-api": ((23, 3.8), (61, 41))}
EVENTS = {"working": "PostToolUse", "done": "Stop", "limited": "StopFailure"}
JOBS = (
    (
        "reviewer",
        "Review the pull request that splits the invoice service",
        {"say": "Two findings.", "cost": 0.42, "tokens": 51000},
    ),
    ("builder", "Upgrade the payment SDK to 12.4", {"error": "The build failed", "cost": 0.31, "tokens": 40000}),
    ("builder", "Fix the flaky checkout test", {"say": "It waited on a timer. Fixed.", "cost": 0.87, "tokens": 96000}),
    (
        "reviewer",
        "Summarise last night's failed deploys",
        {"say": "All three timed out.", "cost": 0.12, "tokens": 14000},
    ),
)


def configure(folder):
    def agent(name):
        (folder / name).mkdir()
        (folder / name / "turns").write_text(json.dumps([turn for who, _, turn in JOBS if who == name]))
        command = [sys.executable, str(ROOT / "tests/host/jobs/scripted_cli.py"), str(folder / name)]
        return {"driver": "claude", "command": command, "cwd": str(folder / name), "permissions": "edit"}

    agents = {name: agent(name) for name in ("builder", "reviewer")}
    return tomlkit.dumps({"host": "desk", "agents": agents, "sessions": {"linger_s": 0.1}})


def run_jobs(client):
    for agent, prompt, _ in JOBS:
        client.run(prompt, agent=agent)
    until(lambda: not client.sessions(), "the jobs' slots to be free")


def report_usage(client, folder):
    """Two weeks of it."""
    for number, (project, (_, tokens, cost)) in enumerate(SPENDING.items()):
        agent, days_of_work = SESSIONS[project][0], 0
        for days_ago in range(13, -1, -1):
            days_of_work += (days_ago * (number + 2) + 3) % 7 / 4
            shares = {"input_tokens": 0.1, "output_tokens": 0.05, "cache_read_tokens": 0.85}
            totals = {name: round(tokens * share * days_of_work) for name, share in shares.items()}
            usage = {"totals": totals | {"cost_usd": cost and cost * days_of_work}}
            facts = {"cwd": str(folder / project), "at": time.time() - 86400 * days_ago - 3700}
            client.report(agent, f"earlier-{project}", "offline", usage=usage, **facts)


def usage_now(project):
    context, tokens, cost = SPENDING.get(project, (None, None, None))
    quotas = [
        {"window": name, "used_percent": used, "resets_at": time.time() + hours * 3600}
        for name, (used, hours) in zip(("five_hour", "seven_day"), QUOTAS.get(project, ()), strict=False)
    ]
    totals = tokens and {"input_tokens": tokens // 8, "output_tokens": tokens // 50, "cost_usd": cost and cost / 3}
    return {"context_percent": context, "totals": totals, "quotas": quotas}


def report_an_hour(client, folder):
    for project, (agent, branch, title, history) in SESSIONS.items():
        (folder / project / ".git").mkdir(parents=True)
        (folder / project / ".git" / "HEAD").write_text(f"ref: refs/heads/{branch}\n")
        for minutes, state in zip(history.split()[::2], history.split()[1::2], strict=True):
            facts = {"cwd": str(folder / project), "event": EVENTS.get(state), "ttl_s": 7200}
            resets = {"resets_at": time.time() + 5400} if state == "limited" else {}
            client.report(agent, project, state, at=time.time() - 60 * int(minutes), **facts, **resets)
        client.report(
            agent, project, state, title=title, usage=usage_now(project), **facts, **resets, **TEXTS.get(project, {})
        )
    client.report("codex", "billing-api", "working", prompt="Export last month's invoices as CSV, and upload them")
    checks = client.ask("codex", "billing-api", "Bash", "pytest tests/invoices", rules={"session": "pytest *"})
    client.answer(checks["id"], "allow", remember="session")
    client.report("codex", "billing-api", "done", event="Stop", message=MESSAGE)
    rules = {"session": "Bash(npm run migrate *)", "always": "Bash(npm run migrate *), saved in settings.local.json"}
    command = "npm run migrate -- --env staging"
    client.ask("claude", "shop", "Bash", command, action="shell", rules=rules, timeout_s=WHILE_IT_WAITS_S)


def fill_the_other_pages(client, folder):
    budget = {"turns": 8, "cost_usd": 5, "tokens": 400_000}
    client.get_goal(client.start_goal("Get the checkout suite green", agent="builder", budget=budget)["id"], 60)
    client.remember(
        "Run migrations before the seed script, or it fails on a missing column.", kind="lesson", tags=["db"]
    )
    client.remember(subject="billing-api", predicate="is deployed by", object="the release workflow")
    for name in ("lead", "tester"):
        client.join("shop", name)
    client.send_message("shop", "lead", "tester", "Refunds are on fix/refunds. Can you try partial ones?")
    client.send_message("shop", "tester", "lead", "Partial refunds round down by a cent.\nA failing test is pushed.")
    client.ask("claude", "infra", "Bash", "git push --force origin terraform-1.9", action="shell")
    diff = "@@ -4,2 +4,2 @@\n-timeout = 30\n+timeout = 120\n retries = 3"
    edited = str(folder / "infra" / "app.toml")
    client.ask("claude", "infra", "Edit", "app.toml (+1 -1)", action="edit", paths=[edited], detail=diff)
    client.ask("gemini", "docs", "Question", "Should the guide cover version 2 as well?", kind="question")
    asked = "\n".join(each["question"] for each in QUESTIONS)
    client.ask("opencode", "search", "question", asked, kind="question", questions=QUESTIONS)
    client.ask("claude", "shop", "ExitPlanMode", "Round refunds once", kind="plan", detail=PLAN)
    client.report("copilot", "mobile", "waiting", detail="shell: npm publish")


def open_page(browser, gateway, viewport, scheme, scale=1):
    phone = viewport is PHONE
    page = browser.new_page(
        viewport=viewport,
        color_scheme=scheme,
        reduced_motion="reduce",
        has_touch=phone,
        is_mobile=phone,
        device_scale_factor=scale,
    )
    page.on("pageerror", lambda error: print(error.stack))
    page.goto(new_link(gateway.client).url)
    return page


def save(page, path, **options):
    page.locator("body:not(.veiled) h1").wait_for()
    for unsettled in (page.get_by_text("Loading…"), page.locator("[aria-disabled=true]")):
        until(lambda unsettled=unsettled: not unsettled.count(), "the page to settle")
    page.screenshot(path=path, **options)


def save_every_page(browser, gateway, folder, label):
    jobs = [f"jobs/{job['id']}" for job in gateway.client.jobs()[-1:]]
    sessions = [f"sessions/{session['id']}" for session in gateway.client.sessions()[1:2]]
    for (size, viewport), scheme in product({"desktop": DESKTOP, "phone": PHONE}.items(), ("light", "dark")):
        with open_page(browser, gateway, viewport, scheme) as page:
            page.locator("h1").wait_for()
            for name in (*PAGES, *jobs, *sessions):
                page.evaluate("hash => new Promise(done => { onhashchange = done; location.hash = hash })", f"#/{name}")
                save(page, folder / f"{label}-{size}-{scheme}-{name.split('s/')[0]}.png", full_page=True)


def main(everything):
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory()))
        gateway = ScratchGateway(folder / "home", configure(folder))
        gateway.environment |= {"HOME": str(folder), "GATEWAY_CACHE": str(cache_folder())}
        stack.enter_context(gateway)
        browser, client = stack.enter_context(chromium()), gateway.client
        if everything:
            save_every_page(browser, gateway, everything, "empty")
        for kind in ("node01", "node02"):
            stack.enter_context(emulated_node(client, gateway.home, kind, resolve(kind), print))
        run_jobs(client)
        report_an_hour(client, folder / "work")
        report_usage(client, folder / "work")
        with open_page(browser, gateway, DESKTOP, "dark") as page:
            page.locator(".node", has_text="staging").wait_for()
            save(page, ROOT / "docs/images/dashboard.png")
        with open_page(browser, gateway, DESKTOP | {"height": 840}, "light") as page:
            page.get_by_role("link", name="billing-api").first.click()
            page.get_by_role("table").wait_for()
            save(page, ROOT / "docs/images/session.png")
        with open_page(browser, gateway, DESKTOP | {"height": 1180}, "light") as page:
            page.get_by_role("link", name="Usage").click()
            page.get_by_role("slider").wait_for(state="attached")
            save(page, ROOT / "docs/images/usage.png")
        if everything:
            fill_the_other_pages(client, folder / "work")
            save_every_page(browser, gateway, everything, "busy")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else None)
