import pytest
from serial.tools.list_ports_common import ListPortInfo

from gateway.nodes.boards import usb
from host.base.errors import Conflict, NotFound


def port(device, vid=None, pid=None, location=None):
    info = ListPortInfo(device, skip_link_detection=True)
    info.vid, info.pid, info.location = vid, pid, location
    return info


MODEM = port("modem", 0x1199, 0x9071, "1-1:1.0")
NEIGHBOUR = port("neighbour", 0x303A, 0x4001, "1-3:1.0")
BOOTLOADER = port("before", 0x303A, 0x1001, "1-2:1.0")
RUNNING = port("after", 0x303A, 0x4001, "1-2:1.1")


@pytest.fixture
def listings(monkeypatch):
    """What each look at the ports finds; the last listing stays."""
    queue = []
    monkeypatch.setattr(usb, "comports", lambda: queue.pop(0) if len(queue) > 1 else queue[0])
    monkeypatch.setattr(usb, "LOOK_EVERY_S", 0)
    return queue


def test_only_a_lone_board_is_chosen(listings):
    listings += [[port("builtin"), MODEM, RUNNING], [MODEM], [RUNNING, NEIGHBOUR]]
    assert usb.find_board() == "after"
    with pytest.raises(NotFound, match="--port"):
        usb.find_board()
    with pytest.raises(Conflict, match=r"after \(MicroPython\), neighbour .*--port"):
        usb.find_board()


def test_a_board_is_followed_through_its_reset_and_not_mistaken_for_its_neighbour(listings):
    listings += [[BOOTLOADER, NEIGHBOUR], [NEIGHBOUR], [BOOTLOADER, NEIGHBOUR], [NEIGHBOUR, RUNNING]]
    assert usb.find_again(usb.socket_of("before"), running=True) == "after"


def test_a_board_that_stays_away_is_reported(listings, monkeypatch):
    monkeypatch.setattr(usb, "REAPPEAR_LIMIT_S", 0)
    listings.append([NEIGHBOUR])
    with pytest.raises(NotFound, match="plug it in again"):
        usb.find_again("1-2", running=True)
