"""Gives scenarios their desk. They run on emulated nodes, or with --bench on the boards of a bench file."""

from contextlib import ExitStack
from pathlib import Path

import pytest

from hil.bench import settings
from hil.bench.bench import Bench, emulated_bench
from host.base.errors import AndonError
from tests.support.gateways import GatewayProcess

BENCH = pytest.StashKey()


def pytest_addoption(parser):
    parser.addoption("--bench", type=Path, help="run the scenarios on the serial ports that this file lists")


def pytest_configure(config):
    path = config.getoption("--bench", None)
    try:
        bench = config.stash[BENCH] = Bench(settings.load(path)) if path else emulated_bench()
    except AndonError as error:
        raise pytest.UsageError(str(error)) from None
    boards = bench.settings.nodes.values()
    if config.getoption("numprocesses") and any(board.port != settings.EMULATOR for board in boards):
        raise pytest.UsageError("a board runs one scenario at a time; leave out --numprocesses")
    if config.getoption("capture") != "no" and any(board.control == "person" for board in boards):
        raise pytest.UsageError("a person must see the prompts; add -s --timeout 0")


def pytest_report_header(config):
    bench = config.stash[BENCH]
    kinds = bench.settings.nodes
    return f"bench: {bench.back_end} back end; " + ", ".join(f"{kind} is {bench.nature(kind)}" for kind in kinds)


@pytest.fixture
def set_up(request, tmp_path):
    """Returns a desk whose node is online, or skips the scenario if the bench lacks what it needs."""
    bench = request.config.stash[BENCH]
    reports = request.config.rootpath / "reports" / bench.back_end
    desks = []

    def set_up(*needs, kind="node01", bare=False, config="", tls=False, ticks_start_ms=0, flash=True, beside=None):
        if missing := bench.lacks(kind, needs, bare):
            pytest.skip(f"{request.node.name} needs {', '.join(missing)}, which this bench lacks")
        request.node.user_properties += [("bench", bench.nature(kind)), ("back_end", bench.back_end)]
        reports.mkdir(parents=True, exist_ok=True)
        file = stack.enter_context((reports / f"{request.node.name}.{kind}.log").open("w", encoding="utf-8"))
        file.write(f"{kind}, {bench.nature(kind)}, through the {bench.back_end} back end\n")
        folder = tmp_path / kind if beside else tmp_path
        folder.mkdir(exist_ok=True)
        gateway = beside.gateway if beside else stack.enter_context(GatewayProcess(folder / "home", config))
        options = {"bare": bare, "tls": tls, "ticks_start_ms": ticks_start_ms}
        desk = stack.enter_context(bench.desk(gateway, folder, file.write, kind, **options))
        desks.append(desk)
        if flash:
            desk.load()
            desk.expect_state("online", timeout_s=60)
            request.node.user_properties.append(("firmware", desk.telemetry()["firmware"]))
        return desk

    with ExitStack() as stack:
        yield set_up
    for desk in desks:
        assert "Traceback" not in desk.gateway.log.read_text(), desk.gateway.log.read_text()


@pytest.fixture
def desk(set_up):
    """A fully wired console."""
    return set_up("lights", "screen", "press")
