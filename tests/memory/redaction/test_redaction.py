"""Secrets are masked in every form, and nothing else is."""

import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memory import NewEntry
from memory.redaction import redact

SECRET = re.compile("⟦(.*?)⟧", re.DOTALL)


def forms(name):
    lines = Path(__file__).with_name(name).read_text(encoding="utf-8").splitlines()
    return [line.replace("⏎", "\n") for line in lines if not line.startswith("# ")]


def typed(form):
    return SECRET.sub(r"\1", form)


def masked(form):
    return SECRET.sub(lambda found: "[redacted]" if len(found[1]) >= 10 else "*" * len(found[1]), form)


@pytest.mark.parametrize("form", forms("secrets.txt"))
def test_a_labelled_secret_is_masked_whole_and_nothing_beside_it(form):
    assert redact(typed(form)) == masked(form)
    assert redact(f"Done.\r\n{typed(form)}\r\nNext.") == f"Done.\r\n{masked(form)}\r\nNext."


@pytest.mark.parametrize("text", forms("ordinary.txt"))
def test_talk_and_code_about_secrets_are_left_alone(text):
    assert redact(text) == text


def test_a_long_secret_is_masked_to_its_end():
    assert redact(f"token={'a1' * 5000} next") == "token=[redacted] next"
    assert redact(f'password="{"a 1" * 5000}" next') == 'password="[redacted]" next'


def test_a_key_that_was_cut_short_is_masked():
    assert redact("Bash: deploy ghp_a1B2c3D4e5F6") == "Bash: deploy [redacted]"


@pytest.mark.parametrize("value", ["swordfish", "84629175", "blue horse 42 staple", "a: b9 c8 d7"])
@pytest.mark.parametrize("predicate", ["password", "has the password", "密码"])
def test_a_fact_whose_predicate_is_a_label_loses_its_object(predicate, value):
    fact = NewEntry(subject="db", predicate=predicate, object=value).redacted()
    assert fact.object in ("[redacted]", "*" * len(value))
    assert fact.text == f"db {predicate} {fact.object}"


PIECES = sorted({piece for form in forms("secrets.txt") for piece in re.findall(r"\w+|\W", typed(form))})
WHOLE = [shape(form) for form in forms("secrets.txt") for shape in (typed, masked)]


@settings(max_examples=300, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES) | st.sampled_from(WHOLE) | st.text(max_size=3), max_size=12).map("".join))
def test_no_text_grows_or_changes_a_second_time(text):
    once = redact(text)
    assert len(once) <= len(text)
    assert redact(once) == once
