"""The [memory], [skills] and [refinement] tables of gateway.toml."""

import os
from typing import Annotated

from pydantic import Field, field_validator

from host.base.inputs import Folder, Input, Name, Seconds
from memory import EmbeddingModel
from memory.model import DEFAULT_MODEL, HUB_NAME
from memory.scope import MIN_SIMILARITY

# The door, the submitter and the type of a review job.
REVIEW_DOOR = "refinement"
MAX_CALL_S = 3600
CallSeconds = Annotated[float, Field(gt=0, le=MAX_CALL_S)]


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


class SkillSettings(Input):
    folders: Annotated[list[Folder], Field(max_length=20)] = Field(default_factory=list)
    project: bool = True
    per_job: Annotated[int, Field(ge=0, le=20)] = 3
    # A kernel runs outside every sandbox, so each skill that an agent may call is the owner's own decision.
    agents_may_run: list[Name] = Field(default_factory=list)
    max_kernels: Annotated[int, Field(ge=1, le=64)] = 4
    idle_s: Seconds = 1800
    timeout_s: CallSeconds = 60
    max_output_bytes: Annotated[int, Field(ge=1024, le=4 * 1024 * 1024)] = 65536


class RefinementSettings(Input):
    enabled: bool = False
    agent: Name | None = None
    every_jobs: Annotated[int, Field(ge=1, le=1000)] = 10
    after_recovery: bool = True
    per_day: Annotated[int, Field(ge=1, le=1000)] = 10
    timeout_s: Seconds = 600
