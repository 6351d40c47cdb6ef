import re

import mpy_cross
import pytest

from gateway.nodes.release import SOURCE

FILES = sorted(path.relative_to(SOURCE).as_posix() for path in SOURCE.rglob("*.py"))
ON_A_BOARD = [name for name in FILES if not name.startswith("sim/")]
# The last few are ways to tell the unix port from a board.
EMULATOR = re.compile(r"emulat|simulat|\bsim\b|\bunix\b|linux|sys\.platform|sys\.implementation|getenv|uname", re.I)


@pytest.mark.parametrize("name", FILES)
def test_file_compiles_for_a_board(name, tmp_path):
    compiled = tmp_path / "out.mpy"
    assert mpy_cross.run("-o", compiled, SOURCE / name).wait(60) == 0
    assert compiled.read_bytes().startswith(b"M")


def test_firmware_never_asks_whether_it_is_emulated():
    assert "launcher.py" in ON_A_BOARD
    assert [name for name in ON_A_BOARD if EMULATOR.search((SOURCE / name).read_text("utf-8"))] == []
