"""Synthesised speech through the real faster-whisper, with the smallest model."""

import asyncio
import json

import numpy as np
import psutil
import pytest

from hil.bench.waiting import until
from host.base.errors import Invalid, Unavailable
from host.chat.voice import whisper
from host.chat.voice.settings import VoiceSettings
from host.chat.voice.transcriber import Transcriber
from tests.memory.hub import serve_hub
from tests.voice.models import LISTENER
from tests.voice.recordings import record, words

SENTENCE = "Please run the tests and tell me what failed."
TINY = VoiceSettings(model=str(LISTENER))


def test_run_echoes_the_transcript_of_a_voice_note_and_hands_it_to_the_agent(start_gateway, say, tmp_path):
    gateway = start_gateway(f'voice.model = "{LISTENER}"\n[agents.echo]\ndriver = "command"\ncommand = ["cat"]')
    (tmp_path / "语音 1.oga").write_bytes(say(SENTENCE))
    ran = gateway.run("run", "In the parser:", "--audio", "语音 1.oga", "--json", cwd=tmp_path)
    typed, heard = json.loads(ran.stdout)["result"].split("\n\n")
    assert (ran.returncode, typed, words(heard)) == (0, "In the parser:", words(SENTENCE))
    assert f"Heard: {heard}\n" in ran.stderr


def test_the_formats_that_phones_and_browsers_record_give_the_same_words(say):
    for form in [
        {"container": "ipod", "codec": "aac", "rate": 44_100, "layout": "stereo"},
        {"container": "wav", "codec": "pcm_s16le", "rate": 8000},
        {"container": "mp3", "codec": "libmp3lame", "rate": 44_100},
        {"container": "flac", "codec": "flac"},
        {"container": "webm"},
    ]:
        heard = whisper.transcribe(say(SENTENCE, **form), TINY.model_copy(update={"language": "en"}))
        assert words(heard) == words(SENTENCE), form


def test_a_recording_with_no_words_to_give_says_why(say, tmp_path):
    (tmp_path / "private.ogg").write_bytes(say(SENTENCE))
    playlist = f"#EXTM3U\n#EXT-X-TARGETDURATION:9\n#EXTINF:9,\n{tmp_path}/private.ogg\n#EXT-X-ENDLIST\n"
    for recording, complaint in [
        (b"", "not sound"),
        (b"%PDF-1.7" + bytes(5000), "not sound"),
        (say(SENTENCE)[:100], "damaged"),
        (playlist.encode(), "not sound"),
        (record(np.zeros(3 * 16_000), 16_000), "no speech"),
        (record(np.random.default_rng(1).normal(0, 0.02, 3 * 16_000), 16_000), "no speech"),
        (record(np.zeros(11 * 16_000), 16_000), "over 10 s"),
    ]:
        with pytest.raises(Invalid, match=complaint):
            whisper.transcribe(recording, TINY.model_copy(update={"max_length_s": 10}))


def test_an_unusable_model_or_language_names_the_setting(say, tmp_path):
    for name in ("model.bin", "tokenizer.json"):
        (tmp_path / name).write_text("cut short")
    for settings, complaint in [
        (VoiceSettings(model=str(tmp_path / "absent")), r"holds no model.bin.*\[voice\] model"),
        (VoiceSettings(model=str(tmp_path)), "cannot be loaded"),
        (VoiceSettings(model=str(LISTENER), language="xx"), r"\[voice\] language"),
    ]:
        with pytest.raises(Unavailable, match=complaint):
            whisper.transcribe(say(SENTENCE), settings)


async def test_a_model_on_the_hub_is_fetched_once_with_progress(say, tmp_path, monkeypatch, capfd):
    transcriber = Transcriber(VoiceSettings(model="tests/listener"))
    with serve_hub("tests/listener", {file.name: file for file in LISTENER.iterdir()}, tmp_path, monkeypatch) as flow:
        flow.set()
        with pytest.raises(Unavailable, match="tests/misspelt could not be fetched"):
            await Transcriber(VoiceSettings(model="tests/misspelt")).transcribe(say(SENTENCE))
        assert words(await transcriber.transcribe(say(SENTENCE))) == words(SENTENCE)
    progress = capfd.readouterr().err
    assert "Fetching the speech model tests/listener" in progress
    assert "100%" in progress.partition("tests/listener")[2]
    with pytest.raises(Invalid, match="no speech"):  # which only a loaded model can tell, and the hub is gone
        await transcriber.transcribe(record(np.zeros(16_000), 16_000))


async def test_a_timeout_a_cancel_and_a_kill_each_leave_no_child(say):
    def listeners():
        return [child for child in psutil.Process().children() if "host.chat.voice.whisper" in child.cmdline()]

    with pytest.raises(Unavailable, match=r"\[voice\] timeout_s"):
        await Transcriber(TINY.model_copy(update={"timeout_s": 0.01})).transcribe(say(SENTENCE))
    assert not listeners()
    for end, error in ((lambda task, _: task.cancel(), asyncio.CancelledError), (lambda _, c: c.kill(), Unavailable)):
        task = asyncio.create_task(Transcriber(TINY).transcribe(say(SENTENCE)))
        (child,) = await asyncio.to_thread(until, listeners, "the transcriber's child")
        end(task, child)
        with pytest.raises(error):
            await task
        assert not child.is_running()
