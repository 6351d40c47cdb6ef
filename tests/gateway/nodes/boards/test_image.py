import random

import pytest
from esptool.bin_image import ESP32C3FirmwareImage, ESP32S3FirmwareImage, ImageSegment

from gateway.nodes.boards import usb
from gateway.nodes.boards.image import write_image
from host.base.errors import Invalid, Unavailable
from tests.gateway.nodes.boards.bootloader import FLASH_BYTES, Bootloader


def program(kind, size):
    image = kind()
    image.segments = [ImageSegment(0x3FC90000, random.Random(size).randbytes(size))]
    image.segments[0].name = "data"
    return image.save(None)


def flash_image(kind=ESP32S3FirmwareImage):
    table = b"\xaa\x50\x00\x00" + (0x10000).to_bytes(4, "little") + (0x1F0000).to_bytes(4, "little")
    return program(kind, 1000).ljust(0x8000, b"\xff") + table.ljust(0x8000, b"\xff") + program(kind, 40_000)


@pytest.fixture
def image(tmp_path, monkeypatch):
    monkeypatch.setattr(usb, "comports", list)
    path = tmp_path / "micropython.bin"
    path.write_bytes(flash_image())
    return path


def test_esptool_erases_everything_and_writes_at_zero(image):
    steps = []
    with Bootloader() as chip:
        assert write_image(chip.port, image, steps.append) == chip.port
    assert chip.flash == flash_image().ljust(FLASH_BYTES, b"\xff")
    assert chip.was_reset
    assert any(step.startswith("Writing at") for step in steps), steps


def test_another_chip_is_not_erased(image):
    with Bootloader(chip_id=5) as chip, pytest.raises(Unavailable, match="ESP32-C3"):
        write_image(chip.port, image, print)
    assert set(chip.flash) == {0x5A}


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"<html>Not found</html>", "not an ESP32-S3 flash image"),
        (flash_image(ESP32C3FirmwareImage), "another chip"),
        (program(ESP32S3FirmwareImage, 40_000), "no partition table"),
        (flash_image()[:0x10000], "cut short"),
        (flash_image()[:-5000], "cut short"),
        (flash_image()[:-40], "cut short"),
        (flash_image()[:-5000] + b"flip" + flash_image()[-4996:], "damaged"),
    ],
    ids=["web page", "other chip", "application only", "no application", "half", "no checksum", "flipped"],
)
def test_a_wrong_file_erases_nothing(image, content, reason):
    image.write_bytes(content)
    with Bootloader() as chip, pytest.raises(Invalid, match=reason):
        write_image(chip.port, image, print)
    assert set(chip.flash) == {0x5A}
