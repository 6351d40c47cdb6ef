"""What is read from prose: a failure's cause and a limit's end. The cases are model-labelled."""

from datetime import datetime, timedelta

import pytest

from host.base.usage_limits import reset_time
from host.jobs.drivers.causes import cause_of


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
