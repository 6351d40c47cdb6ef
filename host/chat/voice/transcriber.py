"""Turns a recording into text, in a child process that takes the model's memory with it when it ends."""

import asyncio
import json
import sys
from contextlib import suppress
from importlib.util import find_spec

from host.base.errors import Invalid, Unavailable
from host.chat.voice.settings import VoiceSettings

MAX_RECORDING_BYTES = 20 * 1024 * 1024


class Transcriber:
    def __init__(self, settings: VoiceSettings) -> None:
        self.settings = settings
        self._turn = asyncio.Lock()  # one model in memory at a time

    async def transcribe(self, recording: bytes) -> str:
        """Return the words, never blank. Progress goes to standard error, and cancelling ends the child.

        `Invalid` is the recording's fault, and `Unavailable` the set-up's. Trying again unchanged mends neither.
        """
        if len(recording) > MAX_RECORDING_BYTES:
            raise Invalid("the recording is over 20 MiB; shorten it, or save it as Opus or MP3")
        if not find_spec("faster_whisper"):
            raise Unavailable("voice needs faster-whisper; run `pip install '.[voice]'` in Andon's folder")
        async with self._turn:
            answer = await self._listen(recording)
        if "text" not in answer:
            raise Invalid(answer["invalid"]) if "invalid" in answer else Unavailable(answer["unavailable"])
        return answer["text"]

    async def _listen(self, recording: bytes) -> dict[str, str]:
        command = (sys.executable, "-P", "-m", "host.chat.voice.whisper", self.settings.model_dump_json())
        pipe = asyncio.subprocess.PIPE
        # In a session of its own, a terminal's Ctrl-C reaches it only as a cancel, and prints no traceback.
        child = await asyncio.create_subprocess_exec(*command, stdin=pipe, stdout=pipe, start_new_session=True)
        try:
            output, _ = await asyncio.wait_for(child.communicate(recording), self.settings.timeout_s)
        except TimeoutError:
            raise Unavailable(
                f"transcribing took over {self.settings.timeout_s:g} s; raise [voice] timeout_s, "
                "or name a smaller [voice] model"
            ) from None
        finally:
            with suppress(ProcessLookupError):
                child.kill()
            await child.wait()
        if child.returncode:
            raise Unavailable(
                f"the transcriber ended with status {child.returncode}; if memory ran out, name a smaller [voice] model"
            )
        answer: dict[str, str] = json.loads(output)
        return answer
