"""An emulated node, worked through its pins and watched through its wires."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import get_args

from gateway.nodes.emulator.board import EmulatedBoard
from hil.bench.node import BenchNode, Capability


class EmulatedNode(EmulatedBoard, BenchNode):
    capabilities = frozenset(get_args(Capability))

    def __post_init__(self) -> None:
        super().__post_init__()
        self.chimes, self._sounding = 0, False
        self.watchers.append(self._count_chimes)

    def cable(self) -> str:
        return self.port

    def load(self, bundle: Path) -> None:
        """Lay the files straight into the flash, and restart as flashing does."""
        shutil.copytree(bundle, self.flash, dirs_exist_ok=True)
        self.reset()

    def look(self) -> tuple[Sequence[Sequence[int]], list[str]]:
        return self.pixels, self.screen

    def _count_chimes(self) -> None:
        sounding = bool(self.buzzer_hz)
        self.chimes += sounding and not self._sounding
        self._sounding = sounding
