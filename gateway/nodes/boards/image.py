"""Writes MicroPython itself to a board with esptool."""

import struct
from pathlib import Path

from esptool.bin_image import LoadFirmwareImage  # type: ignore[import-untyped]
from esptool.util import FatalError  # type: ignore[import-untyped]

from gateway.nodes.boards import usb
from gateway.nodes.boards.cable import Progress, run_tool
from host.base.errors import Invalid, Unavailable

MAX_IMAGE_BYTES = 16 * 1024 * 1024
# Erasing 16 MiB prints nothing for up to two minutes.
SILENCE_LIMIT_S = 150.0

IMAGE_MAGIC = b"\xe9"
CHIP_ID_FIELD = slice(12, 14)
ESP32_S3 = (9).to_bytes(2, "little")
PARTITION_TABLE = range(0x8000, 0x8C00, 32)
APP_PARTITION_MARK = b"\xaa\x50\x00"

STEPS = ("Connected to", "Erasing flash", "Writing at", "Hash of data verified")
IMAGE_SOURCE = "download the .bin for ESP32_GENERIC_S3 from micropython.org"


def write_image(port: str, image: Path, progress: Progress) -> str:
    """Erase the board, write the image, and return the port on which the board then appears."""
    check_image(image)
    socket = usb.socket_of(port)
    progress(f"Connecting to the bootloader on {port}")
    succeeded, lines = _esptool(port, image, progress)
    if not succeeded and socket:
        # Asked to enter its bootloader, a running board drops off USB and comes back as another device.
        port = usb.find_again(socket, running=False)
        succeeded, lines = _esptool(port, image, progress)
    if not succeeded:
        errors = [line for line in lines if "error" in line.lower()] or lines or ["no answer"]
        raise Unavailable(
            f"esptool could not write to {port} ({errors[-1][:200]}); "
            "hold BOOT while you plug the board in, then run the command again"
        )
    return usb.find_again(socket, running=True) if socket else port


def check_image(image: Path) -> None:
    """Refuse anything but a whole ESP32-S3 flash image: bootloader, partition table and application."""
    try:
        with image.open("rb") as file:
            data = file.read(MAX_IMAGE_BYTES + 1)
    except OSError as error:
        raise Invalid(f"cannot read {image} ({error.strerror}); {IMAGE_SOURCE}") from error
    if fault := _fault(data):
        raise Invalid(f"{image} {fault}; {IMAGE_SOURCE}")


def _fault(data: bytes) -> str | None:
    if len(data) > MAX_IMAGE_BYTES:
        return "is larger than a board's flash"
    if not data.startswith(IMAGE_MAGIC):
        return "is not an ESP32-S3 flash image"
    if data[CHIP_ID_FIELD] != ESP32_S3:
        return "is for another chip than the ESP32-S3"
    entries = (data[start : start + 8] for start in PARTITION_TABLE)
    application = next((entry for entry in entries if entry.startswith(APP_PARTITION_MARK)), None)
    if application is None:
        return "has no partition table, so it is only a part of an image (an .app-bin, perhaps)"
    if not (_is_intact(data) and _is_intact(data[int.from_bytes(application[4:], "little") :])):
        return "is damaged or cut short"
    return None


def _is_intact(program: bytes) -> bool:
    try:
        parsed = LoadFirmwareImage("esp32s3", program)
    except (FatalError, RuntimeError, struct.error, TypeError):  # how its parser meets the end of the data varies
        return False
    digest_holds = not parsed.append_digest or parsed.stored_digest == parsed.calc_digest
    return bool(digest_holds and parsed.checksum == parsed.calculate_checksum())


def _esptool(port: str, image: Path, progress: Progress) -> tuple[bool, list[str]]:
    def report(line: str) -> None:
        if line.startswith(STEPS):
            progress(line)

    # Over the chip's own USB port, only the watchdog's reset leaves a bootloader that was entered with BOOT.
    connection = ["--chip", "esp32s3", f"--port={port}", "--baud", "460800", "--after", "watchdog-reset"]
    writing = ["write-flash", "--erase-all", "0", str(image.resolve())]
    return run_tool("esptool", [*connection, *writing], report, SILENCE_LIMIT_S)
