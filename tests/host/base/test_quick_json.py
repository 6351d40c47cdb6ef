"""The hook's JSON is that of the json module."""

import json
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from host.base import quick_json

TEXT = st.text(st.characters(exclude_categories=()))
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | TEXT,
    lambda inner: st.lists(inner) | st.dictionaries(TEXT, inner),
    max_leaves=8,
)


@pytest.mark.slow
@given(VALUES)
def test_it_writes_and_reads_the_same(value):
    assert quick_json.dumps(value, sort_keys=True) == json.dumps(value, sort_keys=True)
    compact = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    assert quick_json.dumps(value, ensure_ascii=False, is_compact=True) == compact
    for content in (f" {json.dumps(value)}\r\n".encode(), compact.encode("utf-8-sig", "surrogatepass")):
        assert quick_json.loads(content) == json.loads(content)


@pytest.mark.parametrize("content", [b"", b'{"a": ', b'{"a" 1}', b"{} {}", b"\xff"])
def test_a_fault_is_a_value_error_in_a_process_without_the_json_module(content):
    code = f"from host.base.quick_json import loads\ntry: loads({content!r})\nexcept ValueError: print('refused')"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "refused\n"
