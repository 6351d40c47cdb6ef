"""The [voice] table of gateway.toml."""

import os
from typing import Annotated

from pydantic import Field, field_validator

from host.base.inputs import Input, Seconds
from memory.model import HUB_NAME


class VoiceSettings(Input):
    model: Annotated[str, Field(max_length=4096, pattern=r"^[^\x00]*$")] = "Systran/faster-whisper-small"
    language: Annotated[str, Field(pattern=r"^[a-z]{2,3}$")] | None = None
    max_length_s: Annotated[float, Field(gt=0, le=3600)] = 600
    timeout_s: Seconds = 900

    @field_validator("model")
    @classmethod
    def _check_model(cls, model: str) -> str:
        if not (HUB_NAME.fullmatch(model) or os.path.isabs(os.path.expanduser(model))):
            raise ValueError("give OWNER/NAME on the Hugging Face hub, or the absolute path of a folder")
        return model
