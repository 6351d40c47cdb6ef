"""What `--audio` refuses before any model is needed. `make test-voice` has the rest."""

import sys

import pytest

from host.base.errors import Unavailable
from host.chat.voice.settings import VoiceSettings
from host.chat.voice.transcriber import MAX_RECORDING_BYTES, Transcriber


def test_a_recording_that_cannot_be_used_starts_no_job(start_gateway, tmp_path):
    gateway = start_gateway('[agents.sh]\ndriver = "command"\ncommand = ["sh"]')
    (tmp_path / "long.wav").write_bytes(bytes(MAX_RECORDING_BYTES + 1))
    for arguments, status, complaint in [
        (["--audio", "absent.ogg"], 1, "cannot read absent.ogg"),
        (["typed words", "--audio", "long.wav"], 1, "over 20 MiB"),
        (["--audio", "long.wav", "--agent", "sh"], 1, "can be misheard"),
        ([], 2, "--audio"),
    ]:
        ran = gateway.run("run", *arguments, cwd=tmp_path)
        assert (ran.returncode, complaint in ran.stderr) == (status, True), ran.stderr
    assert gateway.client.request("GET", "/v1/jobs")["items"] == []


async def test_without_the_extra_the_error_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "faster_whisper", None)
    with pytest.raises(Unavailable, match=r"pip install .*\[voice\]"):
        await Transcriber(VoiceSettings()).transcribe(b"OggS")
