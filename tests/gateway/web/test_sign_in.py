"""Signing in, as HTTP. What a browser makes of it is in tests/browser."""

import json
import signal
from contextlib import contextmanager

import httpx
import pytest

from gateway.web.links import new_link
from tests.gateway.nodes.running import complaint, succeeded


def browser_client(gateway, **headers):
    return httpx.Client(base_url=gateway.client.url, headers=headers, trust_env=False, verify=False, timeout=60)


def code_of(url):
    return {"code": url.partition("#code=")[2]}


@contextmanager
def signed_in(gateway, **headers):
    with browser_client(gateway, **headers) as http:
        reply = http.post("/dashboard/sign-in", json=code_of(new_link(gateway.client).url)).raise_for_status()
        http.headers["Andon-CSRF"] = reply.json()["secret"]
        yield http


def test_open_gives_a_link_that_works_once_and_starts_the_browser_with_it(gateway, tmp_path):
    browser = tmp_path / "browser"
    browser.write_text(f'#!/bin/sh\necho "$1" > {tmp_path}/opened\n')
    browser.chmod(0o755)
    gateway.environment["BROWSER"] = str(browser)
    printed = succeeded(gateway.run("open", "--print"))
    assert printed.startswith(f"{gateway.client.url}/#code=")
    link = json.loads(succeeded(gateway.run("open", "--json", "--at", "https://desk.example.org/")))
    assert link["url"].startswith("https://desk.example.org/#code=")
    assert "█" in succeeded(gateway.run("open", "--qr"))
    assert not (tmp_path / "opened").exists()
    assert "such as http://" in complaint(gateway.run("open", "--at", "desk/board"))

    url = succeeded(gateway.run("open")).strip()
    assert (tmp_path / "opened").read_text().strip() == url
    with browser_client(gateway) as http:
        first, second = (http.post("/dashboard/sign-in", json=code_of(url)) for _ in range(2))
    assert {"HttpOnly", "SameSite=strict"} <= set(first.headers["set-cookie"].split("; "))
    assert (second.status_code, "run `gateway open`" in second.json()["detail"]) == (403, True)

    gateway.environment |= dict.fromkeys(("BROWSER", "DISPLAY", "WAYLAND_DISPLAY"), "")
    assert "No browser was found" in gateway.run("open").stderr


@pytest.mark.gateway_process
def test_neither_half_of_a_sign_in_opens_anything_alone_or_from_another_site(gateway):
    ask = gateway.client.ask("claude", "s", "Bash", "make")
    answer = {"url": f"/v1/asks/{ask['id']}/answer", "json": {"decision": "allow"}}
    with signed_in(gateway) as http, signed_in(gateway) as other:
        cookie, secret = "=".join(*http.cookies.items()), http.headers["Andon-CSRF"]
        both = {"Cookie": cookie, "Andon-CSRF": secret}
        for headers, status in (
            ({"Cookie": cookie}, 401),
            ({"Andon-CSRF": secret}, 401),
            ({"Authorization": f"Bearer {secret}"}, 401),
            (both | {"Andon-CSRF": other.headers["Andon-CSRF"]}, 401),
            (both | {"Origin": "http://127.0.0.1:1"}, 403),
            (both | {"Origin": "null"}, 403),
            (both | {"Host": f"elsewhere.example:{gateway.runtime['api_port']}"}, 421),
        ):
            with browser_client(gateway, **headers) as stranger:
                assert [stranger.get("/v1/asks").status_code, stranger.post(**answer).status_code] == [status] * 2, (
                    headers
                )
        answered = http.post(**answer, headers={"Origin": gateway.client.url, "Andon-Door": "cli"}).json()
    assert (answered["state"], answered["who"], answered["door"]) == ("allowed", "owner", "web")
    stored = b"".join(path.read_bytes() for path in (*gateway.home.root.glob("state.db*"), gateway.log))
    assert secret.encode() not in stored and cookie.partition("=")[2].encode() not in stored


def test_pages_are_served_under_our_names_only_and_with_a_strict_policy(start_gateway):
    gateway = start_gateway('[dashboard]\nhosts = ["Desk.example.org"]')
    with browser_client(gateway) as http:
        hosts = {"localhost:9600": 200, "[::1]:1": 200, "desk.example.org": 200, "localhost.example.org": 421}
        hosts |= {"192.0.2.1:9500": 421, "a@localhost": 400}
        assert {host: http.get("/", headers={"Host": host}).status_code for host in hosts} == hosts
        for path in ("/", "/dashboard/main.js"):
            policy = http.get(path).raise_for_status().headers["content-security-policy"]
            assert "default-src 'none'" in policy and "unsafe" not in policy and "require-trusted-types-for" in policy
        for path in ("/dashboard/%2e%2e/app.py", "/dashboard/%00", "/dashboard/lib", f"/dashboard/{'a' * 5000}"):
            assert http.get(path).status_code in (404, 422), path
        proxied = {"Host": "desk.example.org", "Origin": "https://desk.example.org"}
        reply = http.post("/dashboard/sign-in", json=code_of(new_link(gateway.client).url), headers=proxied)
        assert "Secure" in reply.headers["set-cookie"]


@pytest.mark.gateway_process
def test_a_sign_in_outlasts_a_kill_and_signing_out_ends_it_and_its_stream(gateway):
    with signed_in(gateway) as leaving, signed_in(gateway) as staying:
        gateway.stop(signal.SIGKILL)
        gateway.start()
    with signed_in(gateway) as third, browser_client(gateway, **credentials(leaving)) as one:
        with one.stream("GET", "/v1/events") as events:
            assert one.post("/dashboard/sign-out").json() == {"signed_out": 1}
            assert (events.status_code, b"signed_out" in events.read()) == (200, False)
        assert one.get("/v1/whoami").status_code == 401
        with browser_client(gateway, **credentials(staying)) as other:
            assert other.get("/v1/whoami").json()["scope"] == "owner"
            assert json.loads(succeeded(gateway.run("sign-out", "--json"))) == {"signed_out": 2}
            assert [each.get("/v1/whoami").status_code for each in (other, third)] == [401, 401]


def credentials(http):
    return {"Cookie": "=".join(*http.cookies.items()), "Andon-CSRF": http.headers["Andon-CSRF"]}
