"""The transcriber's child: settings as its argument, a recording on standard input, one JSON object out."""

import io
import json
import sys
from pathlib import Path
from typing import Any

import av
import numpy as np
from faster_whisper import WhisperModel
from huggingface_hub import hf_hub_download, model_info
from numpy.typing import NDArray

from host.base.errors import Invalid, Unavailable
from host.chat.voice.settings import VoiceSettings
from memory.model import HUB_NAME, HUB_TIMEOUT_S, cause_of, hub_folder

SAMPLES_PER_S = 16_000
# Playlists are left out: FFmpeg would open the files and addresses that they name.
FORMATS = "ogg,wav,mp3,flac,mov,matroska,aac,amr,aiff,caf"
WEIGHTS, TOKENIZER = "model.bin", "tokenizer.json"
# The weights last, since their presence says that all is there.
FILES = ("config.json", "preprocessor_config.json", "vocabulary.json", "vocabulary.txt", TOKENIZER, WEIGHTS)


def transcribe(recording: bytes, settings: VoiceSettings) -> str:
    sound = decode(recording, settings.max_length_s)
    model = load(settings.model)
    if settings.language and settings.language not in model.supported_languages:
        raise Unavailable(f"{settings.model} knows no language {settings.language}; correct [voice] language")
    # Whisper invents words for silence, so only what the voice detector passes reaches it.
    segments, _ = model.transcribe(sound, settings.language, vad_filter=True, log_progress=True)
    if not (text := "".join(segment.text for segment in segments).strip()):
        raise Invalid("no speech was heard in the recording; record it again, or type it")
    return text


def decode(recording: bytes, max_length_s: float) -> NDArray[np.float32]:
    """Stops at the limit, which faster-whisper's own decoder cannot: 20 MiB of Opus may hold days."""
    resampler = av.AudioResampler("flt", "mono", SAMPLES_PER_S)
    pieces, samples = [np.zeros(0, np.float32)], 0
    try:
        with av.open(io.BytesIO(recording), "r", options={"format_whitelist": FORMATS}) as container:
            for frame in container.decode(audio=0):
                for piece in resampler.resample(frame):
                    pieces.append(piece.to_ndarray()[0])
                    samples += piece.samples
                if samples > max_length_s * SAMPLES_PER_S:
                    raise Invalid(f"the recording is over {max_length_s:g} s; split it, or raise [voice] max_length_s")
    except (av.FFmpegError, IndexError, ValueError):
        raise Invalid("the recording is damaged, or is not sound; send Ogg, WAV, MP3, M4A, FLAC or WebM") from None
    return np.concatenate(pieces)


def load(name: str) -> Any:
    folder = fetch(name) if HUB_NAME.fullmatch(name) else Path(name).expanduser()
    # Without a tokenizer of its own, faster-whisper would fetch one unasked.
    if not all((folder / file).is_file() for file in (WEIGHTS, TOKENIZER)):
        raise Unavailable(
            f"{name} holds no {WEIGHTS} with a {TOKENIZER}; set [voice] model to a Whisper model that was converted "
            "for CTranslate2, such as Systran/faster-whisper-small"
        )
    try:
        return WhisperModel(str(folder), device="cpu", compute_type="int8")
    except Exception as error:  # ctranslate2 and tokenizers raise plain exceptions
        raise Unavailable(f"the model in {folder} cannot be loaded ({cause_of(error)}); replace that folder") from error


def fetch(name: str) -> Path:
    folder = hub_folder(name)
    if (folder / WEIGHTS).is_file():
        return folder
    print(f"Fetching the speech model {name} into {folder} (once) ...", file=sys.stderr)
    try:
        offered = {file.rfilename for file in model_info(name, timeout=HUB_TIMEOUT_S).siblings or ()}
        for file in FILES:
            if file in offered:
                hf_hub_download(name, file, local_dir=folder)
    except Exception as error:  # the hub's errors share no base class with its HTTP client's
        raise Unavailable(f"{name} could not be fetched ({cause_of(error)}); check the name and the network") from error
    return folder


if __name__ == "__main__":
    try:
        answer = {"text": transcribe(sys.stdin.buffer.read(), VoiceSettings.model_validate_json(sys.argv[1]))}
    except Invalid as failure:
        answer = {"invalid": str(failure)}
    except Unavailable as failure:
        answer = {"unavailable": str(failure)}
    print(json.dumps(answer))
