"""Runs each check in logic/ under CPython and under the real MicroPython, with a node's heap."""

import hashlib
import hmac
import importlib
import random
import subprocess
import sys
from pathlib import Path

import pytest

from firmware.lib import wire
from gateway.system.programs import MICROPYTHON, locate

ROOT = Path(__file__).parents[2]
MODULES = [f"tests.firmware.logic.{path.stem}" for path in sorted(Path(__file__).parent.glob("logic/*_checks.py"))]
CHECKS = [
    pytest.param(module, name, id=name.removeprefix("check_"))
    for module in MODULES
    for name in vars(importlib.import_module(module))
    if name.startswith("check_")
]


def run(command, code):
    ended = subprocess.run([*command, "-c", code], cwd=ROOT, capture_output=True, text=True, timeout=120)
    assert ended.returncode == 0, ended.stdout + ended.stderr
    return ended.stdout.split()


@pytest.fixture(scope="module")
def micropython():
    command = [locate(MICROPYTHON), "-X", "heapsize=160K"]
    assert run(command, "import sys; print(sys.implementation.name, __debug__)") == ["micropython", "True"]
    return command


@pytest.mark.parametrize(("module", "name"), CHECKS)
def test_under_cpython(module, name):
    getattr(sys.modules[module], name)()


@pytest.mark.parametrize(("module", "name"), CHECKS)
def test_under_micropython(micropython, module, name):
    assert run(micropython, f"from {module} import {name}; {name}(); print('passed')") == ["passed"]


def test_both_interpreters_sign_as_the_standard_librarys_hmac_does(micropython):
    chance = random.Random(1)
    cases = [(chance.randbytes(size).hex(), chance.randbytes(chance.randrange(150))) for size in (1, 16, 32, 64) * 10]
    expected = [hmac.new(bytes.fromhex(key), "é/up\nhead\n".encode() + body, hashlib.sha256) for key, body in cases]
    code = f"from firmware.lib.wire import Key\nfor k, b in {cases!r}: print(Key(k).sign('é/up', b'head', b).decode())"
    for command in ([sys.executable], micropython):
        assert run(command, code) == [signature.hexdigest() for signature in expected]


def test_both_interpreters_give_a_page_the_same_digest(micropython):
    page = ("ask", 3, ["cat 说明.md", " größe 😀"])
    code = f"from firmware.lib.wire import page_digest; print(page_digest(*{page!r}))"
    assert run(micropython, code) == [wire.page_digest(*page)]
