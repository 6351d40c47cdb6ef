"""The six CLIs' parsers, on their real recordings with any damage."""

import json
from dataclasses import asdict

import pytest
from hypothesis import strategies as st

from host.jobs import drivers
from host.jobs.states import ENDINGS
from tests.gateway.agents.clis.runs import CLIS, LABELS, STREAMS, as_lines, events, stream
from tests.properties import JSON, for_all

pytestmark = pytest.mark.parametrize("cli", CLIS)

PICKS = st.integers(0, 9999)
AWKWARD = st.sampled_from(
    [-1, 1e999, 1e308, 2**63, 10**400, "", "\ud800", "--flag", "a\0b", [[]], [None], [{}], {}, {"type": []}]
)
LIMITS = st.from_regex(
    r"usage limit; (try again in [0-9.]{1,8} ?[dhms]|resets (Feb \d\d? )?\d\d?(:\d\d)?[ap]m( \([A-Za-z/_+-]{1,9}\))?)",
    fullmatch=True,
)
DAMAGE = st.lists(st.tuples(PICKS, PICKS, st.sampled_from(["put", "put", "drop"]), AWKWARD | LIMITS | JSON), max_size=8)
NOISE = st.binary(max_size=30).map(lambda noise: noise.replace(b"{", b"").replace(b"[", b""))


def recording(cli, pick):
    names = [name for name in STREAMS if name.startswith(f"{cli}/") and stream(name)]
    return names[pick % len(names)]


def places(value):
    """Each container in an event, with each of its keys."""
    keys = list(value) if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    return [place for key in keys for place in ((value, key), *places(value[key]))]


@pytest.mark.heavy
@for_all(40, pick=PICKS, damage=DAMAGE, repeats=st.lists(st.tuples(PICKS, PICKS), max_size=3), code=st.integers(-1, 1))
def test_events_of_any_shape_and_order_give_a_verdict_that_can_be_stored(judge, cli, pick, damage, repeats, code):
    run = events(recording(cli, pick))
    for event, place, harm, value in damage:
        # From the end, where a stream says most.
        if found := places(run[-1 - event % len(run)]):
            container, key = found[place % len(found)]
            container[key] = json.loads(json.dumps(value))
            if harm == "drop":
                del container[key]
    for source, target in repeats:
        run.insert(target % (len(run) + 1), run[source % len(run)])

    verdict = judge(cli, run, exit_code=code)
    narration = drivers.load(cli).narrate(as_lines(run))
    json.dumps([asdict(verdict), narration], ensure_ascii=False, allow_nan=False).encode()
    assert verdict.state in ENDINGS and (verdict.state == "done" or (verdict.reason and verdict.detail))
    assert verdict.state != "done" or code == 0
    assert not verdict.memo or (verdict.memo["session"].isprintable() and not verdict.memo["session"].startswith("-"))
    assert all(0 <= amount < 2**63 for amount in (verdict.usage or {}).values())


@for_all(20, pick=PICKS, noise=st.lists(st.tuples(PICKS, NOISE), min_size=1, max_size=5))
def test_lines_that_are_no_events_change_no_ending(judge, cli, pick, noise):
    name = recording(cli, pick)
    lines = stream(name).splitlines()
    for place, line in noise:
        lines.insert(place % (len(lines) + 1), line)
    noisy, clean = judge(cli, b"\r\n".join(lines)), judge(cli, stream(name))
    assert (noisy.state, noisy.reason, noisy.result, noisy.usage) == (
        clean.state,
        clean.reason,
        clean.result,
        clean.usage,
    )


@for_all(20, pick=PICKS, kept=st.floats(0, 1))
def test_cutting_a_failed_run_short_never_makes_it_done(judge, cli, pick, kept):
    failed = [name for name in STREAMS if name.startswith(f"{cli}/") and LABELS[name]["state"] in ("failed", "timeout")]
    whole = stream(failed[pick % len(failed)])
    assert judge(cli, whole[: round(len(whole) * kept)]).state != "done"
