"""Whether an agent's last words ask something, and which words do. The cases are model-labelled."""

import pytest

from host.base.closing_questions import MAX_QUESTION_CHARS, closing_question, ends_on_question

WAITING = [
    "Which database should I use, Postgres or SQLite?",
    "I found two configs.\n\n**Which one should I change?**",
    "Should I delete the old table?",
    "I updated the schema. Should I drop the old column or keep it?",
    "I've added the model. What name do you want for the table?",
    "Which do you prefer?\n\n1. Postgres\n2. SQLite",
    "Which do you prefer?\n- **Postgres**: scales\n- **SQLite**: simple\n\nLet me know and I'll set it up.",
    "Which port do you use? Once I know, I can finish.",
    "I need a few details:\n\n1. Which region?\n2. Is downtime acceptable?",
    "Before I start:\n\n1. Which region?\n2. Is downtime acceptable?\n\nOnce you answer, I'll go on.",
    "Here is the plan:\n\n1. Split the module\n2. Move the tests\n\nShall I proceed?",
    "The bug is in parse(). Would you like me to fix it?",
    "I can't write outside the project. Do you want me to try another folder?",
    "May I run this?\n\n```sh\nrm -rf build\n```",
    "Is the right file `a.py` or `b.py`?",
    "The deploy needs a token. Please provide one.",
    "There are two ways. Let me know which you prefer.",
    "It would drop 3 tables. Continue? (y/n)",
    "Do you mean the staging server? 🤔",
    "你想用哪个数据库？",
    "找到两个配置文件。应该修改哪一个?",
    "方案如下：\n\n1. 拆分模块\n2. 迁移测试\n\n是否继续？",
    "用 Postgres 还是 SQLite？\n\n- Postgres：可扩展\n- SQLite：简单",
    "缺少密钥，无法部署。请提供 API 密钥。",
    "可以删除旧表吗",
    "Which account should I use?",
    "I found two AWS profiles, `dev` and `prod`. Which account should I use?",
    "Tests pass now. One thing is still open: do you want the old endpoint removed, or kept for a release?",
    "Should I go ahead with the migration? It will lock the table for about a minute.",
    "Which account should I use?\n\nI haven't changed anything yet.",
    "I've written the migration but not run it.\n\n**Question for you:** is staging safe to use?",
    "The build is fixed.\n\n### Questions\n\n1. Should the flag default to on?\n2. Is Python 3.9 still supported?",
    "Could you paste the error output?",
    "Can you run `gcloud auth login` and tell me when it's done?",
    "What would you like to work on?",
    "Ready to push to `main`. OK to proceed?",
    "I see two candidates. Did you mean `api/` or `web/`?",
    "Pick one:\n\n| Option | Cost |\n|---|---|\n| A | low |\n| B | high |\n\nWhich should I build?",
    "Which should I build?\n\n| Option | Cost |\n|---|---|\n| A | low |\n| B | high |",
    "Do you want me to delete the 14 stale branches? (This can't be undone.)",
    "I added the test and it fails, as you expected. Want me to go ahead and fix the parser?",
    'Which is it: "staging" or "production"?',
    "Should I use `uv`?",
    "Reply with 1 or 2 and I'll continue.",
    "I need your decision on the schema before I go on.",
    "Implemented both. Do you want the retry limit at 3 or 5?",
    "Does this plan look right to you?",
    "Next step?",
    "cut inside its code\n```\n\nWhich account should I use?",
]
FINISHED = [
    "",
    "All done.",
    "Fixed the bug, and all tests pass. Would you like me to open a pull request?",
    "I added the endpoint.\n\n- `GET /items`\n- `POST /items`\n\nWant me to also write docs?",
    "Renamed it everywhere. Want me to commit or open a PR?",
    "The cache is keyed by path. Would you like me to explain the eviction too?",
    "Done. Is there anything else you need?",
    "Hello! How can I help you today?",
    "Done. Let me know if you have any questions.",
    "Updated the config. Please confirm that it works on your side.",
    "Why did it fail? The lock was never released. It is now.",
    "Should I use a lock? I wondered.\n\nIn the end a queue was simpler, and the tests pass.",
    "The query is:\n\n```sql\nSELECT * FROM t WHERE id = ?\n```",
    "Use the pattern `colou?r?`",
    "The placeholder is ?",
    'The dialog now says "Are you sure?"',
    "The prompt now reads:\n\n> Do you want to continue?",
    "See https://example.com/search?q=why",
    "Added a FAQ:\n\n- What is it?\n- How is it installed?",
    "Summary.\n\n## What next?",
    "| Check | Passed? |\n|---|---|\n| lint | yes? |",
    "已修复该问题，测试全部通过。需要我提交代码吗？",
    "已完成。还有其他需要帮忙的吗？",
    "为什么会失败？因为锁没有释放。现已修复。",
    "按钮的文字已改为“确定删除吗？”",
    "修改完成，如有问题请告诉我。",
    "Committed as `a1b2c3d`. Want me to push?",
    "All 42 tests pass.\n\nNext steps, if you want them:\n1. Add docs\n2. Tag a release",
    "You asked: why is it slow?\n\nThe index was missing. I added it.",
    "**Why did it fail?**\n\nThe lock was never released.",
    "Can you use it offline?\n\nYes. Everything is cached.",
    "Which one is faster?\n\nThe second, by about 3x.",
    "Done. If you want, I can also add tests.",
    "Pushed. Anything else?",
    "Added the check `x?.y ?? z`.",
    "The review found 3 things:\n\n1. Is the lock needed? No: it is single-threaded.\n2. Naming is fine.",
    "Deployed. Let me know if you want me to change anything.",
    "I merged the branch and deleted it. Would you like a summary of the changes?",
]


@pytest.mark.parametrize("text", WAITING)
def test_a_text_that_waits_for_an_answer(text):
    assert ends_on_question(text)
    assert (passage := closing_question(text))
    assert text.endswith(passage)


@pytest.mark.parametrize("text", FINISHED)
def test_a_text_that_waits_for_nothing(text):
    assert not ends_on_question(text)
    assert closing_question(text) is None


@pytest.mark.parametrize(
    "passage",
    [
        "Which account should I use?",
        "I found `dev` and `prod`. Which account should I use?",
        "Which do you prefer?\n\n1. **Postgres**: scales\n2. **SQLite**: simple\n\nLet me know and I'll set it up.",
        "There are two ways:\n\n1. Add a column\n2. Make a table\n\nWhich would you prefer?",
        "The choices:\n\n**A. Keep it**\nFast.\n\n**B. Drop it**\nSlower.\n\nWhich one do you want? I'd go with A.",
        "Pick one:\n\n| Option | Cost |\n|---|---|\n| A | low |\n\nWhich should I build?",
        "How do you want duplicates handled?\n\n- Keep the newest\n- Keep the oldest\n\nI recommend the newest.",
        "### Questions\n\n1. Should the flag default to on?\n2. Is Python 3.9 still supported?",
        "May I run this?\n\n```sh\nrm -rf build\n```",
        "有两个方案：\n\n1. 加一列\n2. 建新表\n\n你倾向哪一个？",
    ],
)
@pytest.mark.parametrize(
    "report", ["", "I read the code.\n\n```py\nx = 1  # why?\n```\n\nIt is old.\n\n" * 2000], ids=len
)
def test_the_passage_has_its_options_and_none_of_the_report(report, passage):
    assert closing_question(f"{report}{passage}\n") == passage


def test_a_list_of_what_was_done_is_no_list_of_options():
    assert (
        closing_question("Changes:\n\n- a.py\n- b.py\n\nShould I drop the old table?") == "Should I drop the old table?"
    )


def test_a_long_paragraph_gives_only_its_last_sentences():
    passage = closing_question("I read another module. " * 300 + "It has two accounts. Which should I use?")
    assert passage.startswith("I read another module.")
    assert passage.endswith("It has two accounts. Which should I use?")
    assert len(passage) < 250


def test_a_passage_over_the_limit_keeps_its_question_and_says_that_it_goes_on():
    passage = closing_question("May I run this?\n\n```sh\n" + "rm x\n" * 1000 + "```")
    assert (passage[:15], passage[-1], len(passage)) == ("May I run this?", "…", MAX_QUESTION_CHARS)
