"""A file of tasks: a folder, and pairs of related questions with what their answers must hold."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, Field, ValidationError

from gateway.pipeline.coordinator import check_question
from gateway.pipeline.language import one_line
from host.base.errors import Invalid
from host.base.inputs import FilePath, Input, Name, checked_by, describe
from host.base.user_files import read_toml

SAMPLE = Path(__file__).with_name("sample") / "tasks.toml"
MAX_SUITE_BYTES = 1024 * 1024
MAX_PAIRS = 100


class Case(Input):
    question: Annotated[str, checked_by(check_question), AfterValidator(one_line)]
    expect: tuple[Annotated[Name, Field(pattern=r"\S")], ...] = Field(max_length=20)

    def accepts(self, answer: str | None) -> bool:
        """An answer must hold one of the expected texts. With none expected, there must be no answer."""
        if answer is None:
            return not self.expect
        return any(one_line(text).casefold() in answer.casefold() for text in self.expect)


class Pair(Input):
    relation: Annotated[str, Field(max_length=200)] = ""
    first: Case
    second: Case


class Suite(Input):
    folder: FilePath
    pairs: tuple[Pair, ...] = Field(min_length=1, max_length=MAX_PAIRS)


def load_suite(path: Path) -> Suite:
    """Its folder is taken from where the file is."""
    try:
        suite = Suite.model_validate(read_toml(path, MAX_SUITE_BYTES, "split it"))
    except ValidationError as error:
        raise Invalid(f"{path}: {describe(error.errors())}") from None
    return suite.model_copy(update={"folder": str((path.parent / Path(suite.folder).expanduser()).resolve())})
