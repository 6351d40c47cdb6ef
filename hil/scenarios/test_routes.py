from itertools import product

import httpx
import tomlkit
from paho.mqtt import publish

from hil.bench.waiting import until
from host.team.local_mail import LocalMail

SOURCES = {
    "webhook": {"signature": "gitlab", "secret": "hush"},
    "mqtt": {},
    "button": {},
    "cron": {"cron": "*/2 * * * * *"},
}
ACTIONS = {
    "job": {},
    "remember": {},
    "notify": {},
    "report": {"state": "working"},
    "message": {"team": "web", "to": "bob"},
}


def test_every_source_works_with_every_action(set_up):
    routes = {
        f"{source}-{action}": {"source": source, "action": action, "template": f"{action} by {source}"}
        | SOURCES[source]
        | ACTIONS[action]
        for source, action in product(SOURCES, ACTIONS)
    }
    agents = {"echo": {"driver": "command", "command": ["cat"], "context": False}}
    desk = set_up("press", kind="node02", config=tomlkit.dumps({"agents": agents, "routes": routes}))
    gateway, api = desk.gateway, desk.api

    desk.node.press("main")
    login = {"username": "owner", "password": gateway.home.owner_token.read_text().strip()}
    messages = [(f"andon/clients/owner/routes/mqtt-{action}", "go", 1, False) for action in ACTIONS]
    publish.multiple(messages, "127.0.0.1", gateway.runtime["mqtt_port"], auth=login)
    with httpx.Client(
        base_url=f"http://127.0.0.1:{gateway.runtime['webhook_port']}", trust_env=False, verify=False
    ) as http:
        for action in ACTIONS:
            http.post(f"/webhooks/webhook-{action}", json={}, headers={"X-Gitlab-Token": "hush"}, timeout=60)

    def missing():
        with LocalMail(gateway.home.team_db) as mail:
            seen = {message.text for message in mail.history("web", limit=1000)}
        seen |= {job["result"] for job in api.jobs()}
        seen |= {entry["text"] for entry in api.export_memory()}
        seen |= {session["detail"] for session in api.sessions()}
        return {f"{action} by {source}" for source, action in product(SOURCES, ACTIONS.keys() - {"notify"})} - seen

    until(lambda: not missing(), "each route to act", 90, seen=missing)
    until(lambda: all(route["last"] for route in api.routes()), "each route to have a delivery")
    untrusted = {}
    for event in api.events(after=0):
        if event["type"] == "notice.posted":
            untrusted[event["data"]["text"].removeprefix("notify by ")] = event["data"]["untrusted"]
            if len(untrusted) == len(SOURCES):
                break
    assert untrusted == {"webhook": True, "mqtt": True, "button": False, "cron": False}
