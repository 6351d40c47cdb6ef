import os
import tty

import pytest

from gateway.nodes.boards import cable
from gateway.nodes.boards import install as installer
from gateway.nodes.boards.install import install, read_settings
from host.base.errors import Invalid, Unavailable
from tests.gateway.nodes.emulator.logged_board import LoggedBoard

BUNDLE = {
    "main.py": b"print('installed')",
    "node.json": b'{"id": "desk", "password": "hunter2"}',
    "a/firmware/__init__.py": b"",
    "a/firmware/lib/wire.py": bytes(range(256)) * 4,
}
GUARDED = """
import machine, time
watchdog = machine.WDT(timeout=5000)
print("guarded")
while True:
    watchdog.feed()
    time.sleep_ms(10)
"""


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def bundle(tmp_path):
    return write(tmp_path / "bundle", BUNDLE)


@pytest.mark.slow
def test_a_blank_board_gets_the_bundle_and_starts_it(tmp_path, bundle):
    steps = []
    with LoggedBoard(tmp_path) as board:
        assert read_settings(board.port) is None
        install(board.port, bundle, steps.append)
        board.expect("installed")
        assert contents(board.flash) == BUNDLE
        assert read_settings(board.port)["id"] == "desk"
        board.expect("installed", times=2)
    assert "Copying main.py (4 of 4)" in steps
    assert b"hunter2".hex() not in board.console


def test_reflashing_removes_only_andons_files(tmp_path, bundle):
    old = {"node.json": b"{}", "boot.json": b"{}", "crash.txt": b"!", "ca.der": b"0", "a/x/y.py": b"", "b/z.py": b""}
    write(tmp_path / "flash", old | {"notes.txt": b"mine"})
    with LoggedBoard(tmp_path, GUARDED) as board:
        board.expect("guarded")
        install(board.port, bundle, print)
        assert contents(board.flash) == BUNDLE | {"notes.txt": b"mine"}


def test_the_watchdog_is_lengthened_before_a_slow_copy(tmp_path, bundle, monkeypatch):
    monkeypatch.setattr(installer, "CLEAR", installer.CLEAR + "import time; time.sleep(6)")
    with LoggedBoard(tmp_path, GUARDED) as board:
        board.expect("guarded")
        steps = []
        install(board.port, bundle, steps.append)
        assert not [step for step in steps if "trying again" in step]


def test_someone_elses_files_are_kept(tmp_path, bundle):
    write(tmp_path / "flash", {"main.py.before-andon": b"older", "a/data": b"theirs"})
    with LoggedBoard(tmp_path, "1/0") as board:
        board.expect("ZeroDivisionError")
        install(board.port, bundle, print)
        kept = {"main.py.before-andon": b"older", "main.py.before-andon_": b"1/0", "a.before-andon/data": b"theirs"}
        assert contents(board.flash) == BUNDLE | kept


def test_an_interrupted_copy_leaves_nothing_to_boot_and_is_done_again(tmp_path, bundle, monkeypatch):
    monkeypatch.setattr(cable, "SILENCE_LIMIT_S", 5)
    after_the_cut = []
    with LoggedBoard(tmp_path) as board:
        board.cut_power_at_write(11)

        def restore_power(step):
            if "trying again" in step and not board.powered:
                after_the_cut.append(contents(board.flash))
                board.power_on()

        install(board.port, bundle, restore_power)
        assert contents(board.flash) == BUNDLE
    assert after_the_cut[0]["a/firmware/lib/wire.py"] == b""
    assert "main.py" not in after_the_cut[0]


def test_a_file_damaged_on_the_board_is_never_started(tmp_path, bundle, monkeypatch):
    monkeypatch.setattr(cable, "ATTEMPTS", 1)
    damage = "\nwith open('/node.json', 'a') as file: file.write('?')"
    monkeypatch.setattr(installer, "VERIFY_AND_ARM", damage + installer.VERIFY_AND_ARM)
    with LoggedBoard(tmp_path) as board:
        with pytest.raises(Unavailable, match=r"node\.json was damaged"):
            install(board.port, bundle, print)
        assert not (board.flash / "main.py").exists()
        assert read_settings(board.port) is None


@pytest.mark.parametrize(
    ("chip", "version", "reason"),
    [("ESP32C3", (1, 29), "for ESP32C3, not"), ("ESP32S3", (1, 20), r"MicroPython 1\.20")],
)
def test_an_unsupported_board_is_left_untouched(tmp_path, bundle, chip, version, reason):
    disguise = f"""
import sys
class Other:
    class implementation:
        name, version, _machine = "micropython", {version}, {chip!r}
    platform = "esp32"
sys.modules["sys"] = Other
print("disguised")
"""
    with LoggedBoard(tmp_path, disguise) as board:
        board.expect("disguised")
        with pytest.raises(Invalid, match=f"{reason}.*--image"):
            install(board.port, bundle, print)
        assert board.flash_writes == 0


def test_a_silent_or_missing_port_is_explained(tmp_path, bundle, monkeypatch):
    monkeypatch.setattr(cable, "ATTEMPTS", 1)
    with pytest.raises(Unavailable, match="cannot open"):
        install(str(tmp_path / "no-such-port"), bundle, print)
    monkeypatch.setattr(cable, "SILENCE_LIMIT_S", 2)
    near, far = os.openpty()
    with open(near), open(far):
        tty.setraw(far)
        with pytest.raises(Unavailable, match=r"no MicroPython answers.*--image"):
            install(os.ttyname(far), bundle, print)
