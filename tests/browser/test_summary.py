"""The sentence at the top of the board, the counts under it, the tab's title and the nodes' light agree."""

import json
import re
from itertools import combinations_with_replacement

from playwright.sync_api import expect

from host.desk.sessions.records import Session
from host.desk.sessions.states import OUTCOMES, URGENCY, State
from tests.browser.browser_user import button, press

SUM_UP = """async desks => {
    const { countsOf, headlineOf } = await import("./dashboard/lib/counts.js");
    const summed = JSON.parse(desks).map(countsOf).map(counts => ({ counts, ...headlineOf(counts) }));
    return JSON.stringify(summed);
}"""
WORDS = {
    "waiting": "waiting for you",
    "error": "failed",
    "done": "done",
    "working": "working",
    "limited": "out of quota",
    "stale": "gone silent",
    "idle": "idle",
    "offline": "ended",
}
# Each as its state, its light, and whether it was marked as seen.
KINDS = [
    *((state, state, False) for state in State),
    *((light, light, True) for light in OUTCOMES),
    *((State.OFFLINE, light, acked) for light in OUTCOMES for acked in (False, True)),
]


def urgent_light(state, light, acked):
    return Session(
        "id", "host", "agent", "name", since=0, seen_at=0, state=state, light=light, acked=acked
    ).urgent_light


def test_no_mix_of_states_makes_the_sentence_contradict_the_counts(page):
    desks = [desk for size in (1, 2, 3) for desk in combinations_with_replacement(KINDS, size)]
    sessions = [[dict(zip(("state", "light", "acked"), each, strict=True)) for each in desk] for desk in desks]
    for desk, summed in zip(desks, json.loads(page.evaluate(SUM_UP, json.dumps(sessions))), strict=True):
        counts = {each["label"]: each["number"] for each in summed["counts"]}
        most_urgent = min((urgent_light(*each) for each in desk), key=URGENCY.index)
        assert sum(counts.values()) == len(desk)
        if summed["sentence"] == "Nothing needs you":
            assert most_urgent in ("idle", "offline") and summed["light"] == "idle"
            assert all(re.fullmatch(r"idle|ended|\w+ \(seen.*", label) for label in counts)
            continue
        labels = ("ended",) if most_urgent == "offline" else (most_urgent, f"{most_urgent} (ended)")
        number = sum(counts.get(label, 0) for label in labels)
        assert number and re.fullmatch(rf"{number} sessions? \w+ {WORDS[most_urgent]}", summed["sentence"]), desk
        assert summed["light"] == most_urgent


def test_outcomes_that_were_seen_are_counted_as_seen(page, gateway):
    for name in ("error", "done"):
        gateway.client.report("claude", name, name)
    top = page.get_by_role("main").locator(".headline")
    expect(top).to_have_text("1 session has failed1error1done")
    press(button(page, "Mark as seen"))
    expect(top).to_have_text("Nothing needs you1error (seen)1done (seen)")
    expect(page).to_have_title("Nothing needs you · Andon")
