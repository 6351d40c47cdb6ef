"""Scripts and devices that publish and listen, through the gateway's real Mosquitto."""

import asyncio
import json
import shutil
import signal
import subprocess
from contextlib import asynccontextmanager

import aiomqtt
import pytest

from gateway.system.programs import MOSQUITTO, fetch, locate
from hil.bench.waiting import until

CONFIG = """
    agents.echo = {driver = "command", command = ["cat"]}
    routes.deploy = {source = "mqtt", action = "job"}
    routes.diary = {source = "mqtt", action = "remember", clients = ["kitchen"]}
    routes.note = {source = "mqtt", action = "remember", kind = "fact", tags = ["sensor"]}
    routes.oven = {source = "mqtt", action = "report", state = "{{ payload }}"}
    routes.tell = {source = "mqtt", action = "message", team = "web", to = "bob"}
    routes.slow = {source = "mqtt", action = "remember", rate_per_minute = 1}
    routes.hook = {source = "webhook", signature = "gitlab", secret = "s", action = "job"}
    [routes.work]
    source = "mqtt"
    action = "job"
    clients = ["kitchen"]
    template = "{{ sender }} wants {{ payload.task or payload }}"
"""


@pytest.fixture
def gateway(start_gateway):
    return start_gateway(CONFIG)


def mosquitto_pub(gateway, login, password, topic, text):
    """Debian packs it apart from the broker, so conda-forge's is the last resort."""
    beside_broker = locate(MOSQUITTO).parents[1] / "bin"
    program = shutil.which("mosquitto_pub", path=beside_broker) or fetch(MOSQUITTO).parents[1] / "bin/mosquitto_pub"
    address = ["-h", "127.0.0.1", "-p", str(gateway.runtime["mqtt_port"]), "-u", login, "-P", password]
    message = ["-q", "1", "-t", f"andon/clients/{login}/{topic}", "-m", text]
    return subprocess.run([program, *address, *message], timeout=30).returncode


def owner_token(gateway):
    return gateway.home.owner_token.read_text().strip()


def dropped(gateway):
    return gateway.client.request("GET", "/v1/diagnostics")["dropped_messages"]


class Device:
    def __init__(self, client, login):
        self.client, self.login = client, login

    async def publish(self, route, message, login=None, retain=False):
        payload = json.dumps(message) if isinstance(message, dict) else message
        topic = f"routes/{route}" if route else "reports"
        await self.client.publish(f"andon/clients/{login or self.login}/{topic}", payload, 1, retain)

    async def receipt(self, route, message):
        await self.publish(route, message)
        return json.loads((await asyncio.wait_for(anext(self.client.messages), 30)).payload)


@asynccontextmanager
async def connect(gateway, login="owner", password=None):
    until(lambda: gateway.client.request("GET", "/health")["status"] == "ok", "the gateway to reach its broker")
    port, password = gateway.runtime["mqtt_port"], password or owner_token(gateway)
    async with aiomqtt.Client("127.0.0.1", port, username=login, password=password, timeout=30) as client:
        await client.subscribe(f"andon/clients/{login}/receipts", qos=1)
        yield Device(client, login)


def new_login(gateway, name, scope):
    token = gateway.client.request("POST", "/v1/tokens", {"name": name, "scope": scope})["token"]
    until(lambda: mosquitto_pub(gateway, name, token, "not/allowed", "x") == 0, "the broker to learn the login")
    return token


def test_plain_mosquitto_pub_reaches_every_action(gateway):
    token = new_login(gateway, "kitchen", "agent")
    for route, text in [("work", "coffee"), ("work", "coffee"), ("note", "冰箱 is at 4 degrees"), ("oven", "working")]:
        assert mosquitto_pub(gateway, "kitchen", token, f"routes/{route}", text) == 0

    until(lambda: [job["result"] for job in gateway.client.jobs()] == ["kitchen wants coffee"] * 2, "two jobs")
    [fact] = until(lambda: gateway.client.search_memory("冰箱"))
    assert (fact["kind"], fact["author"], fact["tags"], fact["untrusted"]) == ("fact", "kitchen", ["sensor"], True)
    until(lambda: ("oven", "working") in [(s["agent"], s["state"]) for s in gateway.client.sessions()])


@pytest.mark.slow
@pytest.mark.gateway_process
async def test_receipt_outlasts_a_kill_and_a_resend_is_not_handled_twice(gateway):
    messages = [{"id": 0, "task": "tea"}, {"id": "b", "task": "toast"}]
    async with connect(gateway) as device:
        receipts = [await device.receipt("work", message) for message in messages]
        gateway.stop(signal.SIGKILL)
    assert [(receipt["id"], receipt["status"]) for receipt in receipts] == [(0, "accepted"), ("b", "accepted")]
    gateway.start()
    async with connect(gateway) as device:
        repeats = [await device.receipt("work", message) for message in messages]
    assert repeats == [receipt | {"status": "repeat"} for receipt in receipts]
    results = [gateway.client.get_job(receipt["job"], wait_s=60)["result"] for receipt in receipts]
    assert (results, len(gateway.client.jobs())) == (["owner wants tea", "owner wants toast"], 2)


async def test_bad_messages_are_counted_and_stop_nothing(gateway):
    async with connect(gateway) as device:
        for message in (b"\xff", b"", b'{"id": 1', b'{"id": [1]}', b'{"a":' * 100_000):
            await device.publish("work", message)
        await device.publish("work", "old news", retain=True)
        assert (await device.receipt("hook", {"id": 1}))["status"] == "refused"
        assert "state: Input should be" in (await device.receipt("oven", {"id": 2}))["error"]
        assert (await device.receipt("slow", {"id": 3}))["status"] == "accepted"
        await device.publish("slow", {"id": 4})
        assert (await device.receipt("note", {"id": 5}))["id"] == 5
    expected = {"malformed": 6, "retained": 1, "unknown route": 1, "rate limited": 1}
    until(lambda: dropped(gateway) == expected, seen=lambda: dropped(gateway))
    assert gateway.client.jobs() == []


async def test_agent_token_starts_jobs_and_sends_messages_only_on_routes_that_name_it(gateway):
    async with connect(gateway, "garage", new_login(gateway, "garage", "agent")) as device:
        for route in ("deploy", "work", "diary", "tell"):
            receipt = await device.receipt(route, {"id": 1})
            assert (receipt["status"], f"routes.{route}.clients" in receipt["error"]) == ("refused", True)
        assert (await device.receipt("note", {"id": 1}))["status"] == "accepted"
    assert gateway.client.jobs() == []
    async with connect(gateway) as device:
        assert (await device.receipt("deploy", {"id": 1}))["status"] == "accepted"


async def test_reader_can_neither_deliver_nor_pose_as_the_owner(gateway):
    async with connect(gateway, "wall", new_login(gateway, "wall", "read")) as device:
        await device.publish("work", "anything", login="owner")
        assert (await device.receipt("work", {"id": 1}))["status"] == "refused"
    async with connect(gateway) as device:
        assert (await device.receipt("note", {"id": 1}))["status"] == "accepted"
    until(lambda: dropped(gateway) == {"forbidden": 1})
    assert gateway.client.jobs() == []


def lights(gateway):
    return [(s["agent"], s["session"], s["state"], s["detail"]) for s in gateway.client.sessions()]


async def test_report_needs_no_route_and_a_late_resend_brings_back_no_old_state(gateway):
    token = new_login(gateway, "printer", "agent")
    assert mosquitto_pub(gateway, "printer", token, "reports", "working") == 0
    until(lambda: lights(gateway) == [("printer", "printer", "working", "")])

    jammed = {"id": 1, "session": "tray 2", "state": "error", "detail": "jammed"}
    async with connect(gateway, "printer", token) as device:
        assert await device.receipt(None, jammed) == {"id": 1, "status": "accepted"}
        assert (await device.receipt(None, {"id": 2, "session": "tray 2", "state": "done"}))["status"] == "accepted"
        assert await device.receipt(None, jammed) == {"id": 1, "status": "repeat"}
        assert "state: Input should be" in (await device.receipt(None, {"id": 3, "state": "busy"}))["error"]
        assert (await device.receipt(None, {"id": 4, "state": "idle", "pid": 1}))["error"].startswith("pid: ")
    async with connect(gateway, "wall", new_login(gateway, "wall", "read")) as device:
        assert "scope agent" in (await device.receipt(None, {"id": 1, "state": "error"}))["error"]
    assert lights(gateway) == [("printer", "printer", "working", ""), ("printer", "tray 2", "done", "")]
    assert gateway.client.deliveries() == []


async def next_event(device):
    message = await asyncio.wait_for(anext(device.client.messages), 30)
    return message.topic.value, json.loads(message.payload)


async def test_events_are_mirrored_to_tokens_and_to_no_node_and_nobody_can_forge_one(gateway):
    node = gateway.client.request("POST", "/v1/nodes", {"kind": "node01"})
    forger_token, reader_token = new_login(gateway, "kitchen", "agent"), new_login(gateway, "wall", "read")
    async with (
        connect(gateway, "wall", reader_token) as reader,
        connect(gateway, "kitchen", forger_token) as forger,
        connect(gateway, "node01", node["password"]) as board,
    ):
        await reader.client.subscribe([("andon/events/session/+", 1), ("andon/events/ask/+", 1)])
        await board.client.subscribe("andon/events/#")
        await forger.client.publish("andon/events/session/changed", "{}", 1)
        gateway.client.report("oven", "left", "working")
        topic, event = await next_event(reader)
        assert (topic, event["data"]["state"]) == ("andon/events/session/changed", "working")
        assert event == next(gateway.client.events(after=event["id"] - 1))

        gateway.client.ask("oven", "left", "Bash", "😀" * 65536)
        events = dict([await next_event(reader), await next_event(reader)])
        assert events["andon/events/ask/opened"]["data"] == {"omitted": True}
        await board.client.unsubscribe("andon/events/#")  # its reply comes after anything that was sent to it
        assert len(board.client.messages) == 0


async def test_listener_gets_all_of_a_burst_in_order_among_events_that_nobody_hears(gateway):
    async with connect(gateway) as device:
        await device.publish(None, "idle")  # nobody has listened for its type so far
        await device.receipt(None, {"id": 1, "state": "working"})
        await device.client.subscribe("andon/events/session/changed", 1)
        for number in range(30):
            await device.client.publish("andon/clients/owner/routes/note", "unheard")
            await device.client.publish(
                "andon/clients/owner/reports", json.dumps({"state": "done", "detail": str(number)})
            )
        details = []
        while len(details) < 30:
            details += filter(None, [(await next_event(device))[1]["data"]["detail"]])
    assert details == [str(number) for number in range(30)]
