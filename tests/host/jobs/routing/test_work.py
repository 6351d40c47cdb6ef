"""Telling the kind and the size of work from a prompt. The examples are model-labelled."""

import pytest

from host.jobs.routing.words import fold, gist, has_phrase
from host.jobs.routing.work import classify, is_long

EXAMPLES = {
    "code": [
        "refactor the storage module",
        "Fix the crash when formatting dates",
        "Add a test for the parser",
        "make storage.py faster",
        "Rename the package and redesign its API",
        "fix the rename bug",
        "add a lint rule to the repo",
        "Fix the bug that the review found",
        "Write a script that analyses the logs",
        "重构存储模块",
        "帮我写一个解析日志的脚本",
        "修复login.py里的崩溃",
    ],
    "research": ["Compare SQLite and DuckDB for this", "find recent papers on bandits", "调研一下向量数据库"],
    "analysis": ["Review the fix in the last commit", "Why is the build slow?", "请分析这段代码的性能"],
    "mechanical": [
        "Rename getUser to fetchUser",
        "fix the typos in README.md",
        "Please format the code",
        "bump the version to 1.2.0",
        "remove all unused imports and lint",
        "把变量foo重命名为bar",
        "修正文档里的错别字",
    ],
    "general": ["hello", "What is the prefix of this suffix?", "write a poem about the airport", "你好", "", "🙂"],
}


@pytest.mark.parametrize(("work_type", "prompt"), [(kind, text) for kind in EXAMPLES for text in EXAMPLES[kind]])
def test_prompt_gets_its_type(work_type, prompt):
    assert classify(prompt) == work_type


def test_chore_with_a_long_brief_is_not_mechanical():
    assert classify("Rename the flag. " + "Mind the callers that pass it by position. " * 20) == "code"


@pytest.mark.parametrize(
    ("prompt", "work_type", "long"),
    [
        ("refactor the storage module", "code", True),
        ("run the whole test suite", "code", True),
        ("anything", "research", True),
        ("".join(f"{step}. do it\n" for step in range(1, 6)), "general", True),
        ("word " * 500, "general", True),
        ("全面检查整个项目", "analysis", True),
        ("fix the typo", "mechanical", False),
        ("ask the auditor", "general", False),
        ("解释这个函数", "analysis", False),
    ],
)
def test_long_work_is_told_from_short(prompt, work_type, long):
    assert is_long(prompt, work_type) is long


@pytest.mark.parametrize(
    ("phrase", "prompt", "found"),
    [
        ("fix", "add a prefix to the fixture", False),
        ("fix", "a prefix, then FIX.", True),
        ("test", "the latest tests", False),
        ("test*", "the latest", False),
        ("test*", "Testing", True),
        ("caf", "café", False),
        ("code review", "a Code\r\n  review", True),
        ("c++", "port it to C++17", True),
        ("a.b", "axb", False),
        ("数据库", "优化数据库查询", True),
        ("rust", "用Rust重写", True),
        ("rust", "用ＲＵＳＴ重写", True),
        ("rust", "用trust重写", False),
    ],
)
def test_phrase_matches_whole_words(phrase, prompt, found):
    assert has_phrase(gist(prompt), fold(phrase)) is found


def test_only_the_ends_of_a_huge_prompt_are_read_and_a_cut_makes_no_word():
    text = gist("first".ljust(3997) + "fixture" + " middle " * 100_000 + "last")
    assert [has_phrase(text, word) for word in ("first", "fix", "last")] == [True, False, True]
    assert not has_phrase(gist(" " * 5000 + "pasted" + " " * 5000), "pasted")
