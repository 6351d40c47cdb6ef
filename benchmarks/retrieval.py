"""How well and how fast memory finds things: `python -m benchmarks.retrieval FOLDER`.

FOLDER has `locomo-*.json` and `cap-zh.json`, each `{"docs": [{"id", "text", "speaker", "time"}], "queries": [{"text",
"relevant"}]}`. Each goes through `gateway memory import` into a scratch home with default settings.
"""

import argparse
import ast
import json
import os
import random
import statistics
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import memory_speed
from gateway.demo.scratch import GATEWAY
from gateway.home import Home
from memory import EmbeddingModel, Memory

DataSet = dict[str, list[dict[str, Any]]]
Search = Callable[[str], list[str | None]]
TOP = 10
TARGETS = {"LoCoMo": 77, "cap-zh": 76}
CODE_FUNCTIONS, CODE_QUERIES = 1500, 400


def code_search() -> DataSet:
    """Functions of Python's own library, without their docstrings. A docstring's first line asks for its function."""
    functions = {}
    for path in sorted(Path(sysconfig.get_path("stdlib")).glob("*.py")):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.FunctionDef) and len(node.body) > 2 and not node.name.startswith("_"):
                summary = (ast.get_docstring(node) or "").partition("\n")[0]
                del node.body[0]
                if len(summary.split()) >= 5:
                    functions[summary] = ast.unparse(node)[:4000]
    chosen = random.Random(0).sample(list(functions), min(CODE_FUNCTIONS, len(functions)))
    return {
        "docs": [{"id": str(n), "text": functions[summary]} for n, summary in enumerate(chosen)],
        "queries": [{"text": summary, "relevant": [str(n)]} for n, summary in enumerate(chosen[:CODE_QUERIES])],
    }


def as_entries(data: DataSet) -> Iterator[dict[str, Any]]:
    """The turns of one sitting share a time, which therefore names their thread."""
    for doc in data["docs"]:
        time = doc.get("time")
        yield {"text": doc["text"], "ref": doc["id"], "author": doc.get("speaker"), "created_at": time, "thread": time}


def recall(data: DataSet, search: Search) -> list[float]:
    return [
        len(set(search(query["text"])) & set(query["relevant"])) / len(set(query["relevant"]))
        for query in data["queries"]
    ]


def searching(memory: Memory) -> Search:
    def search(query: str) -> list[str | None]:
        hits = memory.search(query, limit=TOP)
        if memory.model and hits.notice:
            raise RuntimeError(hits.notice)
        return [hit.entry.ref for hit in hits]

    return search


def by_cosine(data: DataSet, model: EmbeddingModel) -> Search:
    encoder = model.load()
    vectors = np.stack([encoder.encode(doc["text"]) for doc in data["docs"]])
    return lambda query: [data["docs"][n]["id"] for n in np.argsort(-vectors @ encoder.encode_query(query))[:TOP]]


def measure(data: DataSet, model: EmbeddingModel) -> dict[str, list[float]]:
    with tempfile.TemporaryDirectory() as folder:
        lines = "\n".join(map(json.dumps, as_entries(data))).encode()
        environment = os.environ | {"GATEWAY_HOME": folder}
        subprocess.run([*GATEWAY, "memory", "import", "-"], input=lines, env=environment, stdout=sys.stderr, check=True)
        path = Home(Path(folder)).memory_db
        return {
            "search": recall(data, searching(Memory(path, model))),
            "no model": recall(data, searching(Memory(path))),
            "cosine alone": recall(data, by_cosine(data, model)),
        }


def report_recall(sets: dict[str, list[DataSet]], model: EmbeddingModel) -> bool:
    """Return whether the targets hold."""
    holds = True
    for name, parts in sets.items():
        measured = [measure(data, model) for data in parts]
        means = {way: 100 * statistics.mean(x for part in measured for x in part[way]) for way in measured[0]}
        figures = ", ".join(f"{way} {mean:.1f}" for way, mean in means.items())
        target = f"; at least {TARGETS[name]}" if name in TARGETS else ""
        queries = sum(len(data["queries"]) for data in parts)
        print(f"{name}, recall@{TOP} of {queries} queries: {figures}{target}", flush=True)
        holds &= means["search"] >= max(TARGETS.get(name, 0), means["no model"])
    return holds


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", choices=("recall", "speed"))
    options = parser.parse_args()
    chats = [json.loads(path.read_bytes()) for path in sorted(options.folder.glob("locomo-*.json"))]
    if not (chats and (captions := options.folder / "cap-zh.json").is_file()):
        parser.error(f"{options.folder} must hold locomo-*.json and cap-zh.json")
    model = EmbeddingModel()
    model.fetch()
    holds = True
    if options.only != "speed":
        sets = {"LoCoMo": chats, "cap-zh": [json.loads(captions.read_bytes())], "code": [code_search()]}
        holds &= report_recall(sets, model)
    if options.only != "recall":
        turns = [entry for chat in chats for entry in as_entries(chat)]
        holds &= memory_speed.report(turns, [query["text"] for chat in chats for query in chat["queries"]], model)
    return int(not holds)


if __name__ == "__main__":
    sys.exit(main())
