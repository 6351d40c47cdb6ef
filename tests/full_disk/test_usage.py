"""What is spent and met while nothing can be written is entered once there is room."""

from hil.bench.waiting import until
from tests.full_disk.test_lights import full
from tests.gateway.hook.status_lines import payload, redraw


def test_the_owner_s_line_prints_and_the_next_redraw_makes_up_for_the_lost_one(disk, start_gateway):
    gateway = start_gateway()
    client, home = gateway.client, gateway.home.root
    client.report("claude", "s", "working")
    redraw(home, payload(0, is_prompted=False))
    redraw(home, payload(1))
    until(lambda: client.usage()["total"]["cost_usd"] == 1, "the first cost")

    with full(disk, gateway):
        redraw(home, payload(3, five_hour=90))
        assert [each["used_percent"] for each in client.quotas()] == [42]
    redraw(home, payload(3, five_hour=90))
    until(lambda: client.usage()["total"]["cost_usd"] == 3, "the rest")
    assert [each["used_percent"] for each in client.quotas()] == [90]
    assert "Traceback" not in gateway.log.read_text()
