import pytest
from mpremote.transport import TransportExecError

from gateway.nodes.emulator.screen_text import font, read_text
from gateway.nodes.emulator.ssd1306 import Ssd1306
from gateway.nodes.glyphs import glyph_for
from tests.gateway.nodes.emulator.logged_board import LoggedBoard, wait_until

INIT = {
    "addressing": "2000",
    "segment remap": "a1",
    "scan direction": "c8",
    "charge pump": "8d14",
    "display on": "af",
}
DRIVER = """
import framebuf
from machine import I2C, Pin
bus = I2C(0, sda=Pin(8), scl=Pin(9), freq=400000)
dots = bytearray(1024)
canvas = framebuf.FrameBuffer(dots, 128, 64, framebuf.MONO_VLSB)
def command(text):
    bus.writeto(0x3C, b"\\x00" + bytes.fromhex(text))
def show():
    for page in range(8):
        command("21007f22%02x%02x" % (page, page))
        bus.writevto(0x3C, (b"\\x40", memoryview(dots)[page * 128 : page * 128 + 128]))
def glyph(width, rows, x, y):
    canvas.blit(framebuf.FrameBuffer(bytearray(rows), width, 16, framebuf.MONO_HLSB), x, y)
canvas.text("rm -rf build/", 0, 0)
"""
FIRST_ROW = "rm -rf build/"


def shows(board, rows):
    wait_until(lambda: board.screen == rows + [""] * (8 - len(rows)), lambda: board.screen)


@pytest.mark.slow
def test_text_is_read_back_from_the_bus(tmp_path):
    with LoggedBoard(tmp_path) as board, board.repl() as repl:
        repl.exec(DRIVER + f"command({''.join(INIT.values())!r})")
        repl.exec("canvas.fill_rect(0, 8, 128, 8, 1); canvas.text(' L4 hold', 0, 8, 0)")
        repl.exec("canvas.text('cd', 0, 24); canvas.text('/x', 64, 24); canvas.line(0, 41, 7, 46, 1)")
        for character, x in (("文", 24), ("档", 40), ("ç", 56), ("：", 80)):
            repl.exec("glyph({}, {!r}, {}, 16)".format(*glyph_for(character), x))
        repl.exec("show()")
        shows(board, [FIRST_ROW, " L4 hold", "", "cd 文档ç/x：", "", "\ufffd"])


@pytest.mark.parametrize("forgotten", [None, *INIT])
def test_text_shows_only_after_every_init_step(forgotten):
    rows = {character: dots for dots, character in font().items()}
    cells = [rows[character] for character in "Fg".ljust(16)]
    page = bytes(sum((cell[y] >> 7 - x & 1) << y for y in range(8)) for cell in cells for x in range(8))
    display = Ssd1306()
    for step in INIT.keys() - {forgotten}:
        for byte in bytes.fromhex(INIT[step]):
            display.write(bytes([0x80, byte]))
    display.write(b"\x40" + page + bytes(7 * 128))
    assert (read_text(display.picture()) == ["Fg"] + [""] * 7) == (forgotten is None)


def test_an_unplugged_screen_raises_and_comes_back_uninitialised(tmp_path):
    init = f"command({''.join(INIT.values())!r}); show()"
    with LoggedBoard(tmp_path) as board, board.repl() as repl:
        repl.exec(DRIVER + init)
        shows(board, [FIRST_ROW])
        board.unplug_screen()
        assert repl.eval("bus.scan()") == []
        with pytest.raises(TransportExecError, match="ENODEV"):
            repl.exec("show()")
        board.plug_screen()
        repl.exec("show()")
        shows(board, [])
        repl.exec(init)
        shows(board, [FIRST_ROW])
