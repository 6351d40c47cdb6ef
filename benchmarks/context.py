"""How often a job is given the lesson that bears on it, and others: `python -m benchmarks.context`."""

import tempfile
import tomllib
from pathlib import Path

from host.knowledge.context import relevant_entries
from host.knowledge.settings import MemorySettings
from memory import EmbeddingModel, Memory, NewEntry


def main() -> None:
    cases = tomllib.loads(Path(__file__).with_name("context_cases.toml").read_text(encoding="utf-8"))
    related = [(task, lesson["text"]) for lesson in cases["lessons"] for task in lesson["tasks"]]
    model = EmbeddingModel()
    model.fetch()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "memory.db"
        Memory(path).add_all(NewEntry(text=lesson["text"], kind="lesson") for lesson in cases["lessons"])
        for name, memory in (("with the model", Memory(path, model)), ("without", Memory(path))):
            given = {
                task: {entry.text for entry in relevant_entries(memory, MemorySettings(), task, None)}
                for task in (*dict(related), *cases["unrelated"])
            }
            print(
                f"{name}: {sum(lesson in given[task] for task, lesson in related)} of {len(related)} tasks got their"
                f" lesson and {sum(bool(given[task] - {lesson}) for task, lesson in related)} another;"
                f" {sum(bool(given[task]) for task in cases['unrelated'])} of {len(cases['unrelated'])} unrelated"
                " tasks got any"
            )


if __name__ == "__main__":
    main()
