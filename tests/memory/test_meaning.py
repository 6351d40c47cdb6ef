"""Search with the real embedding model. A server on loopback stands in for the hub, and serves that model's files."""

import json
import os
import shutil

import psutil
import pytest

from gateway.demo.scratch import ScratchGateway
from gateway.system.programs import MOSQUITTO, locate
from hil.bench.waiting import until
from memory import EmbeddingModel, Memory, NewEntry
from memory.model import GRAPHS, TOKENIZER
from memory.store import MAX_CATCH_UP
from tests.memory.hub import serve_hub

INVOICES = "Invoices show the wrong date for Australian customers"
TIME_ZONES = "Store timestamps in UTC. The billing report was a day off in Sydney"
QUERY = "mistaken calendar entries on bills down under"
ON_HUB = 'memory.model = "tests/encoder"'


@pytest.fixture
def hub(model, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(locate(MOSQUITTO).parent), prepend=os.pathsep)  # it is not in the new cache
    files = {name: model.folder / name for name in (TOKENIZER, GRAPHS[0])}
    with serve_hub("tests/encoder", files, tmp_path, monkeypatch) as flowing:
        yield flowing


@pytest.fixture
def stopped(hub, tmp_path):
    """Each command is a new interpreter, since the hub's library reads its address as it is imported."""
    return ScratchGateway(tmp_path / "home")


def libraries(gateway):
    mapped = " ".join(region.path for region in psutil.Process(gateway.process.pid).memory_maps())
    return {name for name in ("numpy", "onnxruntime") if name in mapped}


def test_meaning_finds_what_shares_no_word(memory, model):
    memory.add_all(NewEntry(text=text) for text in (INVOICES, "Never force-push to main"))
    assert memory.search(QUERY) == []
    hits = Memory(memory.path, model).search(QUERY)
    assert [(hit.entry.text, list(hit.why)) for hit in hits] == [(INVOICES, ["meaning"])]
    assert hits.notice is None


def test_an_exact_name_outranks_one_that_looks_like_it(memory, model):
    exact = "Last night the import stopped for a reason that nobody saw, and all we found in the journal was ERR_4521"
    memory.add_all(NewEntry(text=text) for text in (exact, "ERR_4512 is an error code", "Error 500 from the API"))
    assert Memory(memory.path, model).search("ERR_4521")[0].entry.text == exact


@pytest.mark.parametrize("query", ["备份", "数据库怎么迁移", "天气", "", "\0\ud800🙂"])
def test_an_english_model_changes_nothing_in_chinese(memory, model, query):
    memory.add_all(NewEntry(text=text) for text in ("数据库迁移之前先备份", "备份放在哪里", "首页的按钮是蓝色的"))
    assert Memory(memory.path, model).search(query) == memory.search(query)


def test_a_write_embeds_nothing_and_a_long_backlog_holds_up_no_search(memory, model):
    memory = Memory(memory.path, model)
    memory.add_all(NewEntry(text=f"cache {number}") for number in range(MAX_CATCH_UP + 1))
    hits = memory.search("cache")
    assert len(hits) == 10 and hits.notice.startswith(f"{MAX_CATCH_UP + 1} entries are found by keywords only")
    memory.embed_all()
    assert memory.search("cache").notice is None


def test_a_broken_model_leaves_keywords_and_says_so(memory, tmp_path):
    (tmp_path / "model.onnx").write_text("no graph")
    memory.add(NewEntry(text=INVOICES))
    hits = Memory(memory.path, EmbeddingModel(tmp_path)).search("invoice")
    assert len(hits) == 1 and f"keywords only: the model in {tmp_path} cannot be loaded" in hits.notice


@pytest.mark.slow
def test_an_import_fetches_the_model_and_leaves_all_searchable(hub, stopped):
    hub.set()
    stopped.configure(ON_HUB)
    imported = stopped.run("memory", "import", "-", stdin=json.dumps({"text": INVOICES}))
    assert "Fetching the embedding model tests/encoder" in imported.stderr
    assert Memory(stopped.home.memory_db, EmbeddingModel("tests/encoder")).unembedded() == 0


@pytest.mark.slow
def test_a_model_that_cannot_be_fetched_is_tried_once_and_named(hub, stopped):
    hub.set()
    stopped.configure('memory.model = "tests/absent"')
    stopped.run("memory", "add", INVOICES)
    first, second = (stopped.run("memory", "search", "invoice") for _ in range(2))
    assert INVOICES in first.stdout and first.stdout == second.stdout
    assert "keywords only: tests/absent could not be fetched" in second.stderr
    assert "Fetching" in first.stderr and "Fetching" not in second.stderr


@pytest.mark.slow
def test_a_gateway_goes_on_while_it_fetches_the_model(hub, start_gateway):
    gateway = start_gateway(ON_HUB)
    gateway.client.remember(INVOICES)
    page = gateway.client.request("GET", "/v1/memory/search", q="invoice")
    assert len(page["items"]) == 1 and "keywords only" in page["notice"]
    hub.set()
    until(lambda: gateway.client.search_memory(QUERY), "a hit by meaning", 120)


@pytest.mark.slow
@pytest.mark.gateway_process
def test_a_gateway_loads_nothing_before_it_is_needed(model, start_gateway):
    gateway = start_gateway(f'memory.model = "{model.name}"\nagents.echo = {{driver = "command", command = ["cat"]}}')
    for _ in range(2):
        gateway.client.run(INVOICES)
    until(lambda: len(gateway.client.list_memory()) == 2, "both outcomes")
    assert libraries(gateway) == set()

    lesson = Memory(gateway.home.memory_db).add(NewEntry(text=TIME_ZONES, kind="lesson"))
    assert gateway.client.memory_context(INVOICES)["entries"] == [lesson.id]
    assert libraries(gateway) == {"numpy", "onnxruntime"}


@pytest.mark.slow
def test_a_changed_model_is_indexed_in_the_background(model, start_gateway, tmp_path):
    shutil.copy(model.folder / TOKENIZER, tmp_path)
    # Field 6 of an ONNX model is its description, so this is another file with the same graph.
    (tmp_path / "model.onnx").write_bytes((model.folder / GRAPHS[0]).read_bytes() + b"\x32\x05other")
    gateway = start_gateway(f'memory.model = "{model.name}"')
    gateway.stop()
    old, new = (Memory(gateway.home.memory_db, each) for each in (model, EmbeddingModel(tmp_path)))
    old.add_all(NewEntry(text=f"entry {number}") for number in range(40))
    old.embed_all()
    assert new.unembedded() == 40

    gateway.configure(f'memory.model = "{tmp_path}"')
    gateway.start()
    until(lambda: new.unembedded() == 0, "the new model's vectors", 120)
    assert gateway.run("memory", "index").returncode == 0
    assert old.unembedded() == 40
