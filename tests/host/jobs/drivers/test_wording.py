"""What is read from prose: a closing question, a failure's cause and a limit's end. The cases are model-labelled."""

from datetime import datetime, timedelta

import pytest

from host.base.closing_questions import ends_on_question
from host.base.usage_limits import reset_time
from host.jobs.drivers.causes import cause_of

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
]


@pytest.mark.parametrize("text", WAITING)
def test_a_text_that_waits_for_an_answer(text):
    assert ends_on_question(text)


@pytest.mark.parametrize("text", FINISHED)
def test_a_text_that_waits_for_nothing(text):
    assert not ends_on_question(text)


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        ("You've hit your weekly limit · resets Jan 2, 3pm (UTC)", "quota"),
        ("402 Insufficient Balance", "quota"),
        ("You have exhausted your capacity on this model. Your quota will reset after 2h3m4s.", "quota"),
        ("账户余额不足", "quota"),
        ("Quota exceeded for quota metric 'Requests per minute'", "rate_limit"),
        ("Rate limit reached. Add a payment method at /account/billing", "rate_limit"),
        ('{"code":429}', "rate_limit"),
        ("API key not valid. Please pass a valid API key.", "auth"),
        ("Missing environment variable: `OPENAI_API_KEY`.", "auth"),
        ("Incomplete response returned, reason: max_output_tokens", "truncated"),
        ("prompt is too long: 210000 tokens > 200000 maximum", "context_full"),
        ("thread/resume failed: no rollout found for thread id 0199", "unknown_session"),
        ("529 Overloaded", "unavailable"),
        ("stream disconnected before completion: error sending request", "unavailable"),
        ("400 bad request req-429-401 to 127.0.0.1:401", None),
    ],
)
def test_a_failure_s_cause(message, cause):
    assert cause_of(message) == cause


@pytest.mark.parametrize(
    ("message", "wait"),
    [
        ("try again at 7:04 PM.", timedelta(hours=2, minutes=4)),
        ("Try again at 9:00 AM.", timedelta(hours=16)),
        ("try again at Jan 12th, 2027 5:00 PM.", timedelta(days=2)),
        ("try again in 2 days 3 hours 5 minutes.", timedelta(days=2, hours=3, minutes=5)),
        ("Your quota will reset after 2h3m4s.", timedelta(hours=2, minutes=3, seconds=4)),
        ("try again at Feb 31st, 2027 5:00 PM.", None),
        ("try again later", None),
    ],
)
def test_a_limit_s_end(message, wait):
    now = datetime(2027, 1, 10, 17)
    assert reset_time(message, now.timestamp()) == (wait and (now + wait).timestamp())
