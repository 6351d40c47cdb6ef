"""The operation behind every source, on a real store."""

import asyncio
from pathlib import Path

import pytest

from host.base.errors import Conflict, Invalid, NotFound
from host.desk.sessions.service import Sessions
from host.desk.sessions.states import SessionSettings
from host.jobs.agent_pool import AgentPool
from host.jobs.agents import AgentSettings
from host.jobs.lifecycle import Lifecycle
from host.jobs.queries import is_running
from host.jobs.routing.router import Router
from host.jobs.routing.settings import RoutingSettings
from host.jobs.service import Jobs
from host.jobs.settings import JobSettings
from host.routes import deliveries, team_outbox
from host.routes.rate import RateLimit
from host.routes.route import Delivery
from host.routes.service import Routes
from host.routes.settings import RouteSettings
from host.routes.templates import Template
from host.store.database import Store
from host.store.sql import PageRequest
from host.team.local_mail import LocalMail
from tests.support.databases import with_schema

JOB = {"source": "mqtt", "action": "job"}


@pytest.fixture
async def store(tmp_path):
    async with Store(with_schema(tmp_path / "state.db")) as store:
        yield store


def build(store, **tables):
    agents = {"echo": AgentSettings(driver="command", command=["cat"], cwd="/fixed")}
    sessions = Sessions(store, "desk", SessionSettings(), lambda _: None, is_running)
    jobs = Jobs(
        Lifecycle(sessions, AgentPool(agents), JobSettings()), Router(RoutingSettings(), agents), find_peer=None
    )
    return Routes({name: RouteSettings(**table) for name, table in tables.items()}, jobs, Path("/work"))


def deliver(routes, name, payload, delivery_id=None, **fields):
    return routes.deliver(routes.find(name), Delivery(payload, delivery_id, **fields))


def kept(store):
    return deliveries.page(store, PageRequest()).items


async def test_simultaneous_repeats_make_one_job(store):
    routes = build(store, a=JOB)
    receipts = await asyncio.gather(*(deliver(routes, "a", "text", "same") for _ in range(20)))
    assert [receipt.status for receipt in receipts] == ["accepted"] + ["repeat"] * 19
    assert {receipt.job for receipt in receipts} == {row["id"] for row in store.all("SELECT id FROM jobs")}


async def test_ids_count_per_route_and_sender_and_no_id_is_never_merged(store):
    routes = build(store, a=JOB, b=JOB)
    sent = [("a", "1", "x"), ("b", "1", "x"), ("a", "1", "y"), ("a", None, "x"), ("a", None, "x")]
    receipts = [await deliver(routes, name, "text", key, sender=sender) for name, key, sender in sent]
    assert len({receipt.job for receipt in receipts}) == 5


async def test_payload_chooses_neither_agent_nor_folder_and_is_no_template(store):
    await deliver(build(store, a=JOB), "a", {"agent": "root", "cwd": "/", "timeout_s": 1, "note": "{{ 6 * 7 }}"})
    job = store.one("SELECT * FROM jobs")
    assert (job["agent"], job["cwd"], job["timeout_s"], job["untrusted"]) == ("echo", f"/work/a-{job['id']}", 600, True)
    assert '"note": "{{ 6 * 7 }}"' in job["prompt"]


async def test_refused_delivery_does_not_use_up_its_id(store):
    routes = build(store, oven={"source": "mqtt", "action": "report", "state": "{{ payload }}"})
    with pytest.raises(Invalid, match="state: Input should be 'working'"):
        await deliver(routes, "oven", "baking", "1")
    assert (await deliver(routes, "oven", "working\n", "1")).status == "accepted"
    assert store.all("SELECT agent, session, state FROM sessions") == [
        {"agent": "oven", "session": "oven", "state": "working"}
    ]


async def test_buttons_are_bound_by_gesture_and_node(store):
    press = {"source": "button", "action": "job", "template": "{{ payload.gesture }} on {{ payload.node }}"}
    routes = build(store, any=press, held=press | {"gesture": "hold"}, own=press | {"node": "node02"}, other=JOB)
    assert routes.bound_to_button("node02", "tap") == [routes.find("any"), routes.find("own")]
    assert routes.bound_to_button("node01", "tap") == [routes.find("any")]
    assert routes.bound_to_button("node02", "hold") == [routes.find("held")]
    await deliver(routes, "held", {"node": "node02", "gesture": "hold"})
    assert store.one("SELECT prompt, untrusted FROM jobs") == {"prompt": "hold on node02", "untrusted": False}


@pytest.mark.parametrize(
    ("filters", "payload", "event", "status"),
    [
        ({"events": ["push", "Tag Push Hook"]}, {}, "Tag Push Hook", "accepted"),
        ({"events": ["push"]}, {}, "ping", "filtered"),
        ({"events": ["push"]}, {}, "", "filtered"),
        ({"events": ["push"], "when": "payload.forced"}, {"forced": False}, "push", "filtered"),
        ({"when": "payload.run.conclusion in ['failure']"}, {"run": {"conclusion": "failure"}}, "", "accepted"),
        ({"when": "payload.run.conclusion in ['failure']"}, {"run": None}, "", "filtered"),
        ({"when": "payload.celsius > 30"}, {"celsius": 31}, "", "accepted"),
        ({"when": "payload.celsius > 30 or 0 > payload.celsius"}, {}, "", "filtered"),
        ({"when": "payload.ref.startswith('v')"}, {"ref": "v1"}, "", "accepted"),
        ({"when": "payload.ref.startswith('v') or 'bug' in payload.labels"}, "plain text", "", "filtered"),
        ({"when": "payload.draft is not defined"}, {}, "", "accepted"),
    ],
)
async def test_filters_decide_and_a_missing_field_matches_nothing(store, filters, payload, event, status):
    receipt = await deliver(build(store, a=JOB | filters), "a", payload, event=event)
    assert (receipt.status, store.value("SELECT count(*) FROM jobs")) == (status, status == "accepted")


async def test_what_a_wrong_route_turned_away_can_be_replayed_once_it_is_right(store):
    wrong = build(store, a=JOB | {"events": ["pull"]}, b=JOB | {"template": "{{ payload.ref + 1 }}"})
    await deliver(wrong, "a", {"ref": "主干"}, "1", sender="ci", event="push")
    with pytest.raises(Invalid):
        await deliver(wrong, "b", {"ref": "dev"}, "1")
    refused, filtered = kept(store)
    assert (refused["status"], filtered["detail"]) == ("refused", "the event 'push' is not in `events`")

    right = JOB | {"template": "{{ sender }}:{{ event }}:{{ payload.ref }}"}
    routes = build(store, a=right, b=right)
    for turned_away in (filtered, refused):
        await routes.replay(turned_away["id"])
    assert store.all("SELECT prompt, untrusted FROM jobs") == [
        {"prompt": "ci:push:主干", "untrusted": True},
        {"prompt": "::dev", "untrusted": True},
    ]
    assert [item["replay_of"] for item in kept(store)] == [refused["id"], filtered["id"], None, None]


async def test_replay_says_when_it_has_no_payload(store):
    routes = build(store, a=JOB | {"template": "go"})
    assert (await deliver(routes, "a", "x" * deliveries.MAX_KEPT_CHARS)).status == "accepted"
    with pytest.raises(Conflict, match="over 256 KiB and is not kept"):
        await routes.replay(kept(store)[0]["id"])
    with pytest.raises(NotFound, match="gateway routes deliveries"):
        await routes.replay(99)


async def test_deliveries_that_did_nothing_are_kept_for_less_long(store):
    routes = build(store, a=JOB | {"when": "payload == 'yes'"})
    for payload in ("yes", "no"):
        await deliver(routes, "a", payload)
    later = store.clock() + deliveries.UNUSED_KEPT_S + 1
    store.clock = lambda: later
    await store.write(lambda tx: deliveries.prune(tx, before=0))
    assert [item["status"] for item in kept(store)] == ["accepted"]


def to_mailbox(name):
    return {"source": "mqtt", "action": "message", "team": "web", "to": name}


def inbox(mail, name):
    with mail.take("web", name) as taken:
        return [message.text for message in taken]


async def test_message_that_was_sent_just_before_a_kill_is_not_sent_again(store, tmp_path):
    routes = build(store, a=to_mailbox("bob"))
    for text in ("one", "one", "two"):
        await deliver(routes, "a", text)
    rows = store.all("SELECT * FROM route_messages")
    with LocalMail(tmp_path / "team.db") as mail:
        assert await team_outbox.TeamOutboxSender(store, mail).send_batch() == 3
        await store.write(lambda tx: [tx.insert("route_messages", row) for row in rows])  # as if never deleted
        assert [await team_outbox.TeamOutboxSender(store, mail).send_batch() for _ in range(2)] == [3, 0]
        assert inbox(mail, "bob") == ["one", "one", "two"]


async def test_full_mailbox_keeps_its_messages_back_and_holds_up_no_other(store, tmp_path, monkeypatch):
    monkeypatch.setattr("host.team.messages.MAX_WAITING", 2)
    routes = build(store, a=to_mailbox("bob"), b=to_mailbox("eve"))
    for name, text in ("a1", "a2", "a3", "b4"):
        await deliver(routes, name, text)
    with LocalMail(tmp_path / "team.db") as mail:
        team_outbox_sender = team_outbox.TeamOutboxSender(store, mail)
        await team_outbox_sender.send_batch()
        assert "web/bob has 2 messages waiting" in team_outbox_sender.problem
        assert (inbox(mail, "eve"), inbox(mail, "bob")) == (["4"], ["1", "2"])
        await team_outbox_sender.send_batch()
        assert (inbox(mail, "bob"), team_outbox_sender.problem) == (["3"], None)


async def test_message_that_no_mailbox_could_take_is_refused_at_once(store):
    with pytest.raises(Invalid, match="over the limit of 256 KiB"):
        await deliver(build(store, a=to_mailbox("bob")), "a", "界" * 100_000)
    assert store.all("SELECT * FROM route_messages") == []


@pytest.mark.parametrize(
    ("source", "payload", "text"),
    [
        ("{{ payload.a.b }}|{{ payload.c }}", {"c": None}, "|"),
        ("{{ payload.items }}", {"items": ["界", True]}, '["界", true]'),
        ("{% for key, value in payload.items() %}{{ key }}={{ value }}{% endfor %}", {"a": "<b>"}, "a=<b>"),
        ("{{ payload }}", "half \ud800", "half ?"),
        ("{{ payload.__class__.__mro__ }}", {}, ""),
    ],
)
def test_template_renders(source, payload, text):
    assert Template("template", source).render({"payload": payload}) == text


@pytest.mark.parametrize(
    ("source", "complaint"),
    [
        ("{% for a in range(99999) %}{% for b in range(99999) %}{{ payload }}{% endfor %}{% endfor %}", "truncate"),
        ("{{ payload + 1 }}", "does not fit this payload"),
        ("{{ payload.__class__() }}", "unsafe"),
    ],
)
def test_template_that_cannot_render_says_so(source, complaint):
    with pytest.raises(Invalid, match=complaint):
        Template("template", source).render({"payload": "x" * 100})


def test_rate_limit_tells_when_there_is_room_again():
    limit = RateLimit(2)
    assert [limit.admit(now) for now in (0, 10, 20, 59.5, 60, 61, 70)] == [0, 0, 40, 1, 0, 9, 0]


async def test_a_report_renders_each_template_once(store, monkeypatch):
    rendered, render = [], Template.render
    monkeypatch.setattr(Template, "render", lambda self, values: rendered.append(self) or render(self, values))
    routes = build(store, a={"source": "mqtt", "action": "report", "state": "{{ payload }}", "template": "built"})
    assert (await deliver(routes, "a", "done")).status == "accepted"
    assert (len(rendered), store.value("SELECT state FROM sessions")) == (2, "done")
