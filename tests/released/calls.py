"""The calls that building a stored home and checking one have in common."""

import httpx


def get(gateway, target):
    headers = {"Authorization": f"Bearer {gateway.home.owner_token.read_text().strip()}"}
    answer = httpx.get(gateway.client.url + target, headers=headers, trust_env=False, verify=False, timeout=30)
    return answer.raise_for_status().json()


def command(gateway, *arguments):
    done = gateway.run(*arguments)
    assert done.returncode == 0, done.stderr
    return done.stdout


def deliver(gateway, delivery):
    url = f"http://127.0.0.1:{gateway.runtime['webhook_port']}/webhooks/{delivery['route']}"
    return httpx.post(
        url, content=delivery["body"], headers=delivery["headers"], trust_env=False, verify=False, timeout=30
    )
