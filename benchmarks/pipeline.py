"""How often the built-in roles answer rightly over a folder that had no part in their making.

The folder is the language reference that ships with Python. The questions and labels are model-written, and were fixed
before the first run. Do not change the roles to suit them.
"""

import tempfile
from collections import Counter
from pathlib import Path
from pydoc_data.topics import topics

from gateway.pipeline import coordinator
from gateway.pipeline.bench.suite import Case
from gateway.pipeline.settings import PipelineSettings

QUESTIONS = {
    "What happens when the pass statement is executed?": ["nothing happens"],
    "Which exception does division by zero raise?": ["ZeroDivisionError"],
    "What does break terminate?": ["nearest enclosing loop"],
    "What is the debugger's prompt?": ["(Pdb)"],
    "Which exception is raised when a name is not found at all?": ["NameError"],
    "When are default parameter values evaluated?": ["function definition is executed"],
    "In which order does Python evaluate expressions?": ["left to right"],
    "Which command line option turns off assertions?": ["-O"],
    "What does a function return if return has no expression list?": ["None"],
    "Which method is called when an instance is about to be destroyed?": ["__del__", "finalizer"],
    "What is the default precision for the f presentation type?": ["6"],
    "Which file does the debugger read from the user's home directory?": [".pdbrc"],
    "What is the default encoding of str.encode?": ["utf-8"],
    "What does raising 0.0 to a negative power result in?": ["ZeroDivisionError"],
    "Do dictionaries preserve insertion order?": ["preserve insertion order", "guaranteed to be insertion order"],
    "Which values count as false in Boolean operations?": ["numeric zero", "zero of any numeric"],
    "What is the limit on the length of integer literals?": ["no limit"],
    "What happens if the step argument of a range is zero?": ["ValueError"],
    "Is list sorting stable?": ["guaranteed to be stable"],
    "How can I save memory on instance attributes?": ["__slots__"],
    "What is the default tab size of expandtabs?": ["default is 8", "tabsize=8"],
    "What does the nonlocal statement do?": ["nearest enclosing scope", "previously bound"],
    "Which function returns the identity of an object?": ["id()"],
    "Where may a future statement appear?": ["near the top"],
    "What is the capital of Portugal?": [],
    "How do I install a package with pip?": [],
    "Who designed the Python logo?": [],
    "What is the default port of the debugger's web server?": [],
    "How much does a Python licence cost?": [],
    "Which method sends an email?": [],
}


def write_reference(folder: Path) -> None:
    for name, text in topics.items():
        (folder / f"{name}.txt").write_text(text, encoding="utf-8")


def main() -> None:
    tally: Counter[tuple[str, str]] = Counter()
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as commons:
        write_reference(Path(folder))
        with coordinator.start(PipelineSettings(folder, f"{commons}/memory.db", reuse=False)) as pipeline:
            for question, expect in QUESTIONS.items():
                answer = pipeline.ask(question).answer
                is_right = Case(question=question, expect=tuple(expect)).accepts(answer)
                verdict = "right" if is_right else "wrong" if answer else "no answer"
                tally["With an answer in the folder" if expect else "Without one", verdict] += 1
                print(f"{verdict:10} {question}\n{'':10} {(answer or '')[:200]}", flush=True)
    for (kind, verdict), count in sorted(tally.items()):
        print(f"{kind}: {count} {verdict}")


if __name__ == "__main__":
    main()
