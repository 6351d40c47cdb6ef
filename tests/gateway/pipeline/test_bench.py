import csv
import json
from html.parser import HTMLParser

import pytest
from tokenizers import Tokenizer

from gateway.pipeline.bench import report, tokens
from gateway.pipeline.bench.suite import Case, load_suite
from host.base.errors import Invalid

SUITE = """folder = "my files"
[[pairs]]
first = { question = "=1+1 <img src=x> | how often is the [tractor](y) serviced?", expect = ["not in the answer"] }
second = { question = "What breed is Pip?", expect = ["poodle", "collie"] }
"""


def tags_of(page):
    tags, parser = set(), HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.update([tag, *dict(attributes)])
    parser.feed(page)
    return tags


@pytest.mark.slow
def test_five_pairs_run_in_both_modes_with_a_fresh_memory_each_time(team, tmp_path):
    results = team.json("pipeline", "bench", "--rounds", "2")
    out = tmp_path / "pipeline-bench"
    assert json.loads((out / "report.json").read_text()) == results
    assert not (team.home / "commons/memory.db").exists()

    rows = results["tasks"]
    assert [row["mode"] for row in rows[::10]] == ["text", "structured", "structured", "text"]
    assert len({tuple((row["answer"], *row["reused"]) for row in rows[at : at + 10]) for at in (0, 10, 20, 30)}) == 1
    assert rows[0]["reused"] == [] and rows[1]["reused"] == ["answer"]
    for mode, own in (("text", rows[:10]), ("structured", rows[10:20])):
        texts, totals = [hop["text"] for row in own for hop in row["hops"]], results["modes"][mode]
        assert totals["bytes"]["min"] <= len("".join(texts).encode()) <= totals["bytes"]["max"]
        assert totals["tokens"]["min"] <= sum(map(tokens.ESTIMATE.count, texts)) <= totals["tokens"]["max"]
        assert totals["right"]["median"] == sum(row["right"] for row in own) > 0
        assert bool(totals["shared_bytes"]["median"]) == bool(totals["handshake"]["messages"]) == (mode == "structured")

    with (out / "report.csv").open(encoding="utf-8-sig", newline="") as file:
        assert [line["question"] for line in csv.DictReader(file)] == [row["question"] for row in rows]
    for name in ("report.md", "report.html"):
        text = (out / name).read_text()
        assert results["token_method"] in text and f"{results['modes']['text']['bytes']['median']:,.0f}" in text
    assert not tags_of((out / "report.html").read_text()) & {"script", "link", "src", "href"}


@pytest.mark.slow
def test_a_users_suite_is_judged_and_its_text_stays_text(team, folder, tmp_path):
    (tmp_path / "suite.toml").write_text(SUITE, encoding="utf-8-sig", newline="\r\n")
    assert "is inside" in team.run("pipeline", "bench", "--suite", "../suite.toml", at=folder, code=1)
    printed = team.run("pipeline", "bench", "--suite", "suite.toml", "--rounds", "1", "--out", "out")
    assert printed.splitlines()[1].split() == ["Right", "answers", "1", "1", "the", "same"]
    assert "img" not in tags_of((tmp_path / "out/report.html").read_text())
    assert r"\<img src=x\> \| how often is the \[tractor\](y)" in (tmp_path / "out/report.md").read_text()
    assert ",'=1+1 " in (tmp_path / "out/report.csv").read_text()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("folder = ", "is not valid TOML"),
        ('folder = "x"\npairs = []', "pairs: "),
        (SUITE.replace("expect", "expects"), "pairs.0.first.expect: Field required"),
        (SUITE.replace('"poodle"', '" "'), "pairs.0.second.expect.0"),
        (SUITE.replace("What breed is Pip?", "?"), "pairs.0.second.question: the question has no word"),
    ],
)
def test_a_bad_suite_is_refused_with_the_place(tmp_path, text, words):
    (tmp_path / "suite.toml").write_text(text)
    with pytest.raises(Invalid, match=words):
        load_suite(tmp_path / "suite.toml")


def test_no_answer_is_right_only_where_none_is_expected():
    assert [Case(question="x", expect=["A b"]).accepts(each) for each in ("a B.", "c", None)] == [True, False, False]
    assert [Case(question="x", expect=[]).accepts(each) for each in ("a", None)] == [False, True]


@pytest.mark.parametrize(
    ("measure", "text", "structured", "rounds", "verdict"),
    [
        ("bytes", (75, 75, 75), (100, 100, 100), 1, "text wins, with 25% less"),
        ("right", (7, 7, 7), (9, 9, 9), 1, "structured wins, by 2"),
        ("seconds", (3, 4, 5), (1, 2, 2.5), 5, "structured wins, with 50% less"),
        ("seconds", (3, 4, 5), (1, 2, 3.5), 5, "no clear difference"),
        ("seconds", (3, 4, 5), (1, 2, 2.5), 3, "too few rounds to tell"),
    ],
)
def test_a_mode_wins_only_on_the_evidence(measure, text, structured, rounds, verdict):
    modes = {
        mode: dict.fromkeys(report.MEASURES) | {measure: dict(zip(("min", "median", "max"), figures, strict=True))}
        for mode, figures in (("text", text), ("structured", structured))
    }
    (comparison,) = report.compare({"roles": {"planner": "built in"}, "rounds": rounds, "modes": modes})
    assert comparison.verdict == verdict


def test_tokens_are_estimated_or_counted_by_a_tokenizer(tmp_path):
    assert tokens.ESTIMATE.count('{"id":"a1234"} 电池\n') == 10
    model = {"type": "WordLevel", "vocab": {"?": 0}, "unk_token": "?"}
    truncation = {"max_length": 2, "strategy": "LongestFirst", "stride": 0, "direction": "Right"}
    layout = {"version": "1.0", "model": model, "pre_tokenizer": {"type": "WhitespaceSplit"}, "truncation": truncation}
    Tokenizer.from_str(json.dumps(layout)).save(str(tmp_path / "tokenizer.json"))
    assert tokens.load_counter(str(tmp_path / "tokenizer.json")).count("one, two, three") == 3
    with pytest.raises(Invalid, match="cannot load the tokenizer"):
        tokens.load_counter(str(tmp_path / "missing.json"))
