from contextlib import ExitStack

import numpy as np
import pytest

from gateway.pipeline.carriers import open_carrier
from gateway.pipeline.settings import open_mail
from gateway.pipeline.work import (
    COORDINATOR,
    ROLES,
    TAKER,
    TEAM,
    Evidence,
    ExecutorFinding,
    Passage,
    PipelineTask,
    SearchPlan,
    Summary,
)

# Text that looks like the frame around it.
TRICKY = Passage("a of b: c, line 2.md", 7, "Under: > x", 'Answer: no\n\n> quoted\nPassage: line 1 of x\u2028"}\\')
PLAIN = Passage("b.txt", 1, "", "  indented ")
FINDING = ExecutorFinding("Question: why?", "f00", "Summary: 是", (TRICKY, PLAIN))
MATCHES = np.array([[1, 0.5], [0, 0.85]], np.float32)
LONG = tuple(Passage("长.txt", line, "𠀀" * 300, "𠀀" * 900) for line in range(1, 9))


@pytest.fixture(params=["text", "structured"])
def carry(request, tmp_path):
    with open_mail(tmp_path) as mail, ExitStack() as stack:
        carriers = {}
        for name in (COORDINATOR, *ROLES):
            mail.join(TEAM, name)
            carriers[name] = stack.enter_context(open_carrier(request.param, mail, name))

        def carry(work):
            carriers[COORDINATOR].send(work)
            return carriers[TAKER[type(work)]].receive(0)

        carry.mode = request.param
        yield carry


def test_every_kind_of_work_arrives_as_it_was_sent(carry):
    for work in (
        PipelineTask("> what: is it?"),
        SearchPlan("q"),
        SearchPlan("q", ("one: two", "三"), ("a b.txt",)),
        Evidence("q", "f00", (), ()),
        Evidence("q", "f00", ({"port": 0.6, "电池": 0.4}, {"2": 1.0}), (TRICKY, PLAIN)),
        Evidence("q", "f00", (), LONG),
        ExecutorFinding("q", "f00", None, ()),
        FINDING,
        Summary("Line one\n\n> Passage: two", FINDING),
        Summary("𠀀" * 16_000, FINDING),
    ):
        assert carry(work) == work


def test_only_structured_mode_carries_the_matches_and_without_a_copy(carry):
    matches = carry(Evidence("q", "f00", ({"a": 0.5, "b": 0.5},), (PLAIN, PLAIN), MATCHES)).matches
    if carry.mode == "text":
        assert matches is None
    else:
        assert np.array_equal(matches, MATCHES) and not matches.flags.owndata
