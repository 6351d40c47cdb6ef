"""Telling from a prompt whether its job only reads. The examples are model-labelled."""

import pytest

from host.chat.conversations import FROM_A_GUEST
from host.jobs.routing import needs

EXAMPLES = {
    "read": [
        "How do I add a cache?",
        "Review src/auth.py for security problems",
        "Can you tell me what the Makefile's release target does?",
        "I'm new to this repo. Where should I start reading?",
        "Why does the parser drop the last line? Don't change anything.",
        "Compare Redis and Memcached for our use",
        "What does this do?\n```\nrun the tests\n```",
        "Explain this\n> Delete the table",
        f"{FROM_A_GUEST}\n\n> what does the cache hold?",
        "怎么添加一个新的接口？",
        "代码有没有安全问题？不要修改",
        "删除用户的逻辑在哪里",
    ],
    "edit": [
        "add a cache",
        "Can you add retries to the uploader?",
        "The login page is broken on Safari",
        "Ajoute un cache au service",
        "Review auth.py and fix whatever you find",
        "Find all uses of moment.js and swap them for dayjs",
        "What's the cleanest way to dedupe these? Go with that.",
        "Users get logged out after five minutes, which is wrong",
        "Summarize the meeting notes into SUMMARY.md",
        "how about splitting utils.py",
        f"{FROM_A_GUEST}\n\n> add a cache",
        "What is wrong here?\n```\n" + "a line of a log\n" * 2000 + "```\nFix it.",
        "加个缓存",
        "看看这个函数为什么慢，然后优化一下",
        "找出重复代码，抽成公共函数",
        "能帮我写个单元测试吗？",
    ],
    "run": [
        "fix the date bug, then commit and push",
        "Do the tests pass?",
        "Review my uncommitted changes",
        "跑一下测试",
    ],
}


@pytest.mark.parametrize(
    ("kind", "prompt"),
    [pytest.param(kind, prompt, id=prompt[-40:]) for kind, prompts in EXAMPLES.items() for prompt in prompts],
)
def test_a_job_only_reads_if_all_that_it_asks_is_to_read(kind, prompt):
    found = needs.of(prompt)
    assert ("run" if found.run else "edit" if found.edit else "read") == kind


def test_a_type_settles_only_what_the_words_leave_open():
    assert not needs.of("the slow export", "Analysis").edit
    assert needs.of("the slow export", "code").edit
    assert needs.of("analyse the export and fix it", "analysis").edit
