"""Search without a model, on real SQLite."""

import pytest

from memory import Filter, Memory, NewEntry

TEXTS = [
    "数据库迁移之前先备份",
    "用Redis做缓存，库存服务会更快",
    "parseHTTPHeader drops folded lines",
    "Raise MAX_RETRY_COUNT when the queue is slow",
    "The café migrations were running twice",
    "To be or not to be",
]


@pytest.fixture(scope="module")
def filled(tmp_path_factory):
    memory = Memory(tmp_path_factory.mktemp("memory") / "memory.db")
    for text in TEXTS:
        memory.add(NewEntry(text=text))
    return memory


def found(memory, query, **options):
    return [hit.entry.text for hit in memory.search(query, **options)]


@pytest.mark.parametrize(
    ("query", "index"),
    [
        ("备份", 0),
        ("怎么迁移数据库？", 0),
        ("redis", 1),
        ("ＲＥＤＩＳ缓存", 1),
        ("库存", 1),
        ("parsehttpheader", 2),
        ("http header", 2),
        ("parse_http_header()", 2),
        ("maxRetryCount", 3),
        ("retries", 3),
        ("why is the migration run by cafe", 4),
        ("to be", 5),
    ],
)
def test_best_match_comes_first(filled, query, index):
    assert found(filled, query)[0] == TEXTS[index]


@pytest.mark.slow
def test_short_and_mixed_queries_find_all_that_a_substring_scan_finds(memory):
    texts = [*TEXTS[:2], "我的Redis和你的re模块", "在K8s上跑v2版API，是C++写的", "サーバーのURLを변경했다", "是的"]
    memory.add_all(NewEntry(text=text) for text in texts)
    pieces = {text[start : start + size] for text in texts for size in (1, 2, 3, 4, 6) for start in range(len(text))}
    for query in pieces:
        if len(query) <= 2 or not query.isascii():
            assert {text for text in texts if query in text} <= set(found(memory, query)), query


def test_common_words_bring_in_nothing_unrelated(filled):
    assert found(filled, "what is the weather") == []


@pytest.mark.parametrize("noise", ['"', "NEAR(", "text:*^-", "'; DELETE entries; --", "\0\ud800🙂", "_ ͺ"])
def test_any_text_is_a_valid_query(filled, noise):
    assert found(filled, noise) == []
    assert TEXTS[1] in found(filled, f"{noise} AND redis OR {noise}")


def test_very_long_query_is_judged_by_its_start(filled):
    assert found(filled, "redis " + " ".join(f"w{n}" for n in range(200_000))) == [TEXTS[1]]


def test_a_hit_says_why_it_ranked_and_that_no_model_took_part(memory):
    memory.add(NewEntry(text="the queue is slow", tags=["redis"]))
    memory.add(NewEntry(text="the queue is long"))
    hits = memory.search("slow redis queue")
    assert [(set(hit.why), hit.matched) for hit in hits] == [
        ({"keywords", "tags"}, ("slow", "redis", "queue")),
        ({"keywords"}, ("queue",)),
    ]
    assert sum(hits[0].why.values()) == pytest.approx(hits[0].score, abs=0.01)
    assert "keywords only" in hits.notice


@pytest.mark.parametrize(
    "condition",
    [
        {"kind": "lesson"},
        {"author": "ada"},
        {"project": "shop"},
        {"topic": "ops"},
        {"thread": "t1"},
        {"tag": "ci"},
        {"since": "2020-01-01", "until": "2020-01-03"},
    ],
)
def test_filters_narrow_searches_and_lists(memory, condition):
    labels = {"kind": "lesson", "author": "ada", "project": "shop", "topic": "ops", "thread": "t1", "tags": ["ci"]}
    wanted = memory.add(NewEntry(text="cache one", created_at="2020-01-02", **labels))
    memory.add(NewEntry(text="cache", author="adam", project="shops", tags=["cid"]))
    assert [hit.entry for hit in memory.search("cache", Filter(**condition))] == [wanted]
    assert memory.entries(Filter(**condition)) == [wanted]


def test_an_answer_is_found_by_the_question_before_it(memory):
    for thread, text in [("a", "Which broker do we run?"), ("b", "Lunch at noon"), ("a", "Mosquitto, since March")]:
        memory.add(NewEntry(text=text, thread=thread))
    hits = memory.search("broker")
    assert [hit.entry.text for hit in hits] == ["Which broker do we run?", "Mosquitto, since March"]
    assert "thread" in hits[1].why


@pytest.mark.parametrize("query", ["outage ada", "outage on 3 March 2025", "outage in March", "2025年3月 outage"])
def test_a_named_author_or_date_breaks_a_tie(memory, query):
    memory.add(NewEntry(text="outage one", author="ada", created_at="2025-03-03"))
    memory.add(NewEntry(text="outage two", author="bob", created_at="2025-08-03"))
    assert found(memory, "outage") == ["outage two", "outage one"]
    assert found(memory, query) == ["outage one", "outage two"]


def test_search_follows_what_another_process_does(memory):
    other = Memory(memory.path)
    first = other.add(NewEntry(text="cache one"))
    assert found(memory, "cache") == ["cache one"]
    other.add(NewEntry(text="cache two"))
    other.forget(first.id)
    assert found(memory, "cache") == ["cache two"]
    memory.path.unlink()
    other.add_all(NewEntry(text=text) for text in ("cache three", "a", "b", "c", "d"))
    assert found(memory, "cache") == ["cache three"]
