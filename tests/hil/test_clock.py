import json
import os
import subprocess
import sys

import pytest

from hil.faults.clock import SteppedClock

PRINT_CLOCKS = """
import json, logging, sys, time, datetime, psutil
for _ in sys.stdin:
    logging.Formatter("%(asctime)s").format(logging.makeLogRecord({}))
    print(json.dumps({
        "time": time.time(),
        "datetime": datetime.datetime.now(datetime.UTC).timestamp(),
        "localtime": time.mktime(time.localtime()),
        "since boot": time.clock_gettime(time.CLOCK_BOOTTIME),
        "monotonic": time.monotonic(),
        "its start": psutil.Process().create_time(),
    }), flush=True)
"""
WALL = {"time", "datetime", "localtime"}


@pytest.mark.parametrize(
    ("change", "seconds", "moved"), [("step", -7200, WALL | {"its start"}), ("sleep", 7200, WALL | {"since boot"})]
)
def test_a_running_process_sees_the_clocks_move_that_linux_would_move(tmp_path, change, seconds, moved):
    clock = SteppedClock(tmp_path / "clock")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", PRINT_CLOCKS], env=clock.environment(os.environ), **pipes) as child:

        def read():
            print(file=child.stdin, flush=True)
            return json.loads(child.stdout.readline())

        before = read()
        getattr(clock, change)(seconds)
        after = read()
    hours = {name: round((after[name] - before[name]) / 3600) for name in before}
    assert hours == {name: seconds / 3600 * (name in moved) for name in before}
