"""A prompt that is given as a recording."""

from pathlib import Path

from gateway.cli.output import connect, note
from gateway.cli.written import written
from gateway.home import Home
from host.errors import Invalid


def hear(file: Path, agent: str | None) -> str:
    """Transcribes here and not in the gateway, so that the progress shows in this terminal."""
    import asyncio

    from gateway.config import load
    from host.jobs.staff import Staff
    from host.voice.transcriber import MAX_RECORDING_BYTES, Transcriber

    try:
        with file.open("rb") as opened:
            recording = opened.read(MAX_RECORDING_BYTES + 1)
    except OSError as error:
        raise Invalid(f"cannot read {file} ({error.strerror}); check its name and its permissions") from None
    connect().close()  # before the slow part, find out whether a gateway is there to take the job
    config = load(Home.locate().config)
    if agent and Staff(config.agents).runs_prompts(agent):
        raise Invalid(f"{agent} executes its prompt, and words can be misheard; type it, or name another agent")
    transcript = asyncio.run(Transcriber(config.voice).transcribe(recording))
    note(written(f"Heard: {transcript}", for_stderr=True))
    return transcript
