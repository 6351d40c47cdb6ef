import re
from collections import Counter

import httpx

from gateway.api.routers import PARTS, all_routes, routes_of


def test_no_two_parts_share_a_path():
    paths = Counter(path for part in PARTS for path in {re.sub("{.*?}", "{}", r.path) for r in routes_of(part)})

    assert [path for path, parts in paths.items() if parts > 1] == []


def test_each_handler_in_the_document_has_a_docstring_for_its_summary():
    assert [route.name for route in all_routes() if route.include_in_schema and not route.description] == []


def test_a_first_request_for_no_route_is_a_404_and_leaves_every_part_working(gateway):
    url = f"http://127.0.0.1:{gateway.runtime['api_port']}"

    missing = [httpx.get(f"{url}/v1/nothing", trust_env=False, verify=False) for _ in range(2)]

    assert [(reply.status_code, reply.json()["title"]) for reply in missing] == [(404, "Not Found")] * 2
    assert httpx.get(url, trust_env=False, verify=False).headers["content-type"].startswith("text/html")
