import re

import httpx
import pytest

from gateway.api.openapi.document import build


@pytest.mark.slow
def test_the_wall_only_reads_and_only_with_a_read_token(start_gateway):
    gateway = start_gateway("[dashboard]\nwall = true\nwall_port = 0")
    read = gateway.client.request("POST", "/v1/tokens", {"name": "wall", "scope": "read"})["token"]
    owner = gateway.home.owner_token.read_text().strip()
    ask = gateway.client.ask("claude", "s", "Bash", "make")
    with httpx.Client(
        base_url=f"http://127.0.0.1:{gateway.runtime['wall_port']}", trust_env=False, verify=False, timeout=60
    ) as wall:

        def send(method, path, token):
            return wall.request(method, path, headers={"Authorization": f"Bearer {token}"})

        assert send("GET", "/v1/asks", read).json()["items"] == [ask]
        assert send("GET", "/v1/asks", "wrong").status_code == 401
        assert "--scope read" in send("GET", "/v1/asks", owner).json()["detail"]
        assert send("GET", "/v1/broker", read).status_code == 403
        assert wall.get("/", headers={"Host": "elsewhere.example"}).status_code == 421

        routes = [(method.upper(), path) for path, methods in build()["paths"].items() for method in methods]
        changing = [route for route in routes if route[0] != "GET"] + [("POST", "/dashboard/sign-in")]
        assert len(changing) > 40
        for method, path in changing:
            for token in (read, owner):
                assert send(method, re.sub(r"{\w+}", ask["id"], path), token).status_code in (404, 405), path


@pytest.mark.slow
@pytest.mark.parametrize("setting", ["", "wall_texts = true"])
def test_only_the_wall_gets_a_sessions_texts_and_only_if_the_owner_says_so(start_gateway, setting):
    gateway = start_gateway(f"[dashboard]\nwall = true\nwall_port = 0\n{setting}")
    read = gateway.client.request("POST", "/v1/tokens", {"name": "wall", "scope": "read"})["token"]
    gateway.client.report("claude", "s", "done", title="Fix refunds", message="Which account should I use?")
    wall = f"http://127.0.0.1:{gateway.runtime['wall_port']}"

    with httpx.Client(headers={"Authorization": f"Bearer {read}"}, trust_env=False, verify=False, timeout=60) as http:
        on_wall, elsewhere = (http.get(f"{url}/v1/sessions").json()["items"][0] for url in (wall, gateway.client.url))
        assert http.get(f"{wall}/v1/sessions/0").status_code == 403
    assert not re.search("refunds|account", str(elsewhere))
    if setting:
        assert (on_wall["title"], on_wall["question"]) == ("Fix refunds", "Which account should I use?")
    else:
        assert not re.search("refunds|account", str(on_wall))


def test_there_is_no_wall_unless_asked_for(gateway):
    assert "wall_port" not in gateway.runtime
