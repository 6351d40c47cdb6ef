"""The [memory] table of gateway.toml."""

import os
from typing import Annotated

from pydantic import Field, field_validator

from host.inputs import Input
from memory import EmbeddingModel
from memory.model import DEFAULT_MODEL, HUB_NAME
from memory.scope import MIN_SIMILARITY


class MemorySettings(Input):
    model: Annotated[str, Field(max_length=4096, pattern=r"^[^\x00]*$")] = DEFAULT_MODEL
    context_chars: Annotated[int, Field(ge=0, le=100_000)] = 4000
    context_entries: Annotated[int, Field(ge=0, le=100)] = 8
    context_untrusted: bool = False
    event_days: Annotated[float, Field(ge=0, le=36500)] = 7
    min_similarity: Annotated[float, Field(ge=0.25, le=1)] = MIN_SIMILARITY

    @field_validator("model")
    @classmethod
    def _check_model(cls, model: str) -> str:
        if model and not (HUB_NAME.fullmatch(model) or os.path.isabs(os.path.expanduser(model))):
            raise ValueError('give OWNER/NAME on the Hugging Face hub, the absolute path of a folder, or "" for none')
        return model

    def embedding_model(self) -> EmbeddingModel | None:
        return EmbeddingModel(self.model) if self.model else None
