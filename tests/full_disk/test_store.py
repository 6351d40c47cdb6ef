import pytest

from hil.bench.waiting import until
from host.base.errors import Unavailable


def health(gateway):
    return gateway.client.request("GET", "/health")["status"]


def test_a_full_disk_is_named_until_there_is_room_with_no_write_needed_to_end_it(disk, start_gateway):
    gateway = start_gateway()
    with disk.full():
        with pytest.raises(Unavailable, match="disk is full"):
            for number in range(10_000):
                gateway.client.report("claude", f"s{number}", "working")
        gateway.client.request("PUT", "/v1/switches/dispatch_paused", {"active": False})  # changes nothing
        assert health(gateway) == "degraded"
    until(lambda: health(gateway) == "ok", "the store to find the room")
