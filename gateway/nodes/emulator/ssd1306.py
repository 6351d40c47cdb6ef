"""An SSD1306 controller on the usual 128x64 module, driven by the bytes of its I2C writes."""

import random

ADDRESS = 0x3C
WIDTH, HEIGHT, PAGES = 128, 64, 8
HORIZONTAL, VERTICAL, PAGED = range(3)

MORE_CONTROL_BYTES, DATA = 0x80, 0x40

ADDRESSING, COLUMN_WINDOW, PAGE_WINDOW = 0x20, 0x21, 0x22
CHARGE_PUMP, MULTIPLEX, OFFSET, COM_PINS = 0x8D, 0xA8, 0xD3, 0xDA
ARGUMENT_COUNTS = {
    **dict.fromkeys((ADDRESSING, CHARGE_PUMP, MULTIPLEX, OFFSET, COM_PINS, 0x81, 0xAD, 0xD5, 0xD9, 0xDB), 1),
    **dict.fromkeys((COLUMN_WINDOW, PAGE_WINDOW, 0xA3), 2),
    **dict.fromkeys((0x29, 0x2A), 5),
    **dict.fromkeys((0x26, 0x27), 6),
}
# Pairs of commands that turn one thing off and on.
SWITCHES = {
    "segments_remapped": (0xA0, 0xA1),
    "all_lit": (0xA4, 0xA5),
    "inverted": (0xA6, 0xA7),
    "awake": (0xAE, 0xAF),
    "rows_reversed": (0xC0, 0xC8),
    "scrolling": (0x2E, 0x2F),
}


class Ssd1306:
    """Starts as the chip does at power-on: asleep, in page addressing, with noise in its memory."""

    def __init__(self) -> None:
        self._memory = bytearray(random.Random(0).randbytes(WIDTH * PAGES))
        self._on = dict.fromkeys(SWITCHES, False)
        self._registers = {ADDRESSING: PAGED, CHARGE_PUMP: 0x10, MULTIPLEX: HEIGHT - 1, OFFSET: 0, COM_PINS: 0x12}
        self._start_line = 0
        self._columns, self._pages = (0, WIDTH - 1), (0, PAGES - 1)
        self._column = self._page = 0
        # A command's arguments may arrive in later writes.
        self._command: list[int] = []

    def write(self, transfer: bytes) -> None:
        while len(transfer) > 1:
            control = transfer[0]
            end = 2 if control & MORE_CONTROL_BYTES else len(transfer)
            for byte in transfer[1:end]:
                if control & DATA:
                    self._store(byte)
                else:
                    self._collect(byte)
            transfer = transfer[end:]

    def picture(self) -> list[int]:
        """What a person sees: 64 rows from the top, each 128 bits with the leftmost dot highest."""
        if not (self._on["awake"] and self._registers[CHARGE_PUMP] & 0x04):
            return [0] * HEIGHT
        return [self._row(y) for y in range(HEIGHT)]

    def _row(self, y: int) -> int:
        # The module's glass is mounted upside down, and wired for alternating COM pins.
        line = HEIGHT - 1 - y
        if not self._registers[COM_PINS] & 0x10:
            line = line // 2 + line % 2 * (HEIGHT // 2)
        if self._registers[COM_PINS] & 0x20:
            line ^= 1
        last_line = self._registers[MULTIPLEX] & 0x3F
        if line > last_line:
            return 0
        if self._on["rows_reversed"]:
            line = last_line - line
        page, bit = divmod((line + self._start_line + self._registers[OFFSET]) % HEIGHT, 8)
        dots = sum((byte >> bit & 1) << x for x, byte in enumerate(self._memory[page * WIDTH : (page + 1) * WIDTH]))
        everything = (1 << WIDTH) - 1
        if self._on["all_lit"]:
            return everything
        if self._on["scrolling"]:  # caught between two cells
            dots = (dots << 3 | dots >> (WIDTH - 3)) & everything
        return dots ^ everything if self._on["inverted"] else dots

    def _collect(self, byte: int) -> None:
        self._command.append(byte)
        if len(self._command) > ARGUMENT_COUNTS.get(self._command[0], 0):
            (command, *arguments), self._command = self._command, []
            self._obey(command, arguments)

    def _obey(self, command: int, arguments: list[int]) -> None:
        paged = self._registers[ADDRESSING] & 3 == PAGED
        if switch := next((name for name, pair in SWITCHES.items() if command in pair), None):
            self._on[switch] = command == SWITCHES[switch][1]
        elif command in self._registers:
            self._registers[command] = arguments[0]
        elif 0x40 <= command <= 0x7F:
            self._start_line = command & 0x3F
        elif command == COLUMN_WINDOW and not paged:
            self._columns = (arguments[0] % WIDTH, arguments[1] % WIDTH)
            self._column = self._columns[0]
        elif command == PAGE_WINDOW and not paged:
            self._pages = (arguments[0] % PAGES, arguments[1] % PAGES)
            self._page = self._pages[0]
        elif command <= 0x0F and paged:
            self._column = self._column & 0x70 | command
        elif command <= 0x1F and paged:
            self._column = (command & 0x07) << 4 | self._column & 0x0F
        elif 0xB0 <= command <= 0xB7 and paged:
            self._page = command & 0x07

    def _store(self, byte: int) -> None:
        # Remapping acts as data comes in, not on what is already stored.
        segment = WIDTH - 1 - self._column if self._on["segments_remapped"] else self._column
        self._memory[self._page * WIDTH + segment] = byte
        mode = self._registers[ADDRESSING] & 3
        if mode == HORIZONTAL:
            if self._next_column():
                self._next_page()
        elif mode == VERTICAL:
            if self._next_page():
                self._next_column()
        else:
            self._column = (self._column + 1) % WIDTH

    def _next_column(self) -> bool:
        wrapped = self._column == self._columns[1]
        self._column = self._columns[0] if wrapped else (self._column + 1) % WIDTH
        return wrapped

    def _next_page(self) -> bool:
        wrapped = self._page == self._pages[1]
        self._page = self._pages[0] if wrapped else (self._page + 1) % PAGES
        return wrapped
