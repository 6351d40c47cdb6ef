import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from hil.bench import settings
from hil.bench.bench import Bench
from hil.bench.person import PersonNode
from host.base.errors import Invalid

ROOT = Path(__file__).parents[2]
BOARDS = """
ssid = "workshop"
[nodes.node01]
port = "/dev/ttyACM9"
control = "person"
pins = ["screen=none"]
"""


def bench_of(tmp_path, text):
    (tmp_path / "bench.toml").write_text(text)
    return Bench(settings.load(tmp_path / "bench.toml"))


def test_a_bench_knows_what_it_lacks_and_whether_it_is_hardware(tmp_path, monkeypatch):
    monkeypatch.setenv("ANDON_WIFI_PASSWORD", "a long password")
    bench = bench_of(tmp_path, BOARDS)

    assert bench.lacks("node01", ["lights", "screen", "timing", "power"]) == ["power", "screen", "timing"]
    assert bench.lacks("node02", ["lights"]) == ["node02"]
    assert bench.nature("node01") == "hardware"
    assert bench_of(tmp_path, BOARDS.replace("ttyACM9", "pts/9")).nature("node01") == "emulated"


@pytest.mark.parametrize(
    ("text", "cause"), [(BOARDS, "ANDON_WIFI_PASSWORD"), ("[nodes.node01]", "nodes.node01.port"), ("=", "TOML")]
)
def test_a_wrong_bench_file_says_what_to_change(tmp_path, monkeypatch, text, cause):
    monkeypatch.delenv("ANDON_WIFI_PASSWORD", raising=False)
    with pytest.raises(Invalid, match=cause):
        bench_of(tmp_path, text)


def test_a_persons_no_fails_the_scenario():
    answers, log = iter(["", "Yes", ""]), []
    node = PersonNode("/dev/ttyACM9", log.append, lambda _: next(answers))

    node.press("approve", 2300)
    node.expect_light(0, "waiting")
    with pytest.raises(AssertionError, match="make build"):
        node.expect_text("make build")

    assert "Hold approve for over 2.3 s" in log[0]
    assert "pixel 1 amber" in log[1]


@pytest.mark.slow
def test_a_report_says_emulated_and_names_what_was_skipped(tmp_path):
    report = tmp_path / "junit.xml"
    options = ["--bench", "hil/serial-emulator.toml", "--junitxml", report, "--basetemp", tmp_path / "run"]
    chosen = ["-k", "button_route or frozen_node", "-p", "no:cacheprovider"]
    subprocess.run([sys.executable, "-m", "pytest", "hil", *options, *chosen], cwd=ROOT, check=True)

    ran, skipped = sorted(ElementTree.parse(report).iter("testcase"), key=lambda case: case.get("name"))
    properties = {item.get("name"): item.get("value") for item in ran.iter("property")}
    assert (properties["bench"], properties["back_end"]) == ("emulated", "serial")
    assert "frozen_node needs freeze" in skipped.find("skipped").get("message")
