"""Shows this process the clock of a `hil.faults.clock.SteppedClock`. Python loads it from PYTHONPATH."""

import ctypes
import datetime
import gc
import mmap
import os
import sys
import time
from collections.abc import Callable
from importlib.machinery import ModuleSpec, PathFinder
from typing import Any

# Mapped, so that telling the time still works when no file can be opened.
with open(os.environ["STEPPED_CLOCK_FILE"], "rb") as file:
    OFFSETS_S = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)).cast("d")
STEPPED, SLEPT = range(2)


def slept_s() -> float:
    return OFFSETS_S[SLEPT]


def offset_s() -> float:
    return sum(OFFSETS_S)


def change_time() -> None:
    real: Any = type(time)("real")
    vars(real).update(vars(time))
    offsets = {time.CLOCK_REALTIME: offset_s, getattr(time, "CLOCK_BOOTTIME", None): slept_s}

    def now_by_default(convert: Callable[[float], object]) -> Callable[[float | None], object]:
        return lambda seconds=None: convert(time.time() if seconds is None else seconds)  # type: ignore[misc]

    changed: dict[str, Callable[..., object]] = {
        "time": lambda: real.time() + offset_s(),
        "time_ns": lambda: real.time_ns() + int(offset_s() * 1e9),
        "clock_gettime": lambda clock: real.clock_gettime(clock) + offsets.get(clock, float)(),
        "strftime": lambda pattern, moment=None: real.strftime(pattern, moment or time.localtime()),
        **{name: now_by_default(getattr(real, name)) for name in ("localtime", "gmtime", "ctime")},
    }
    # Like the built-in ones, these must not turn into methods where a class holds one, as logging.Formatter does.
    vars(time).update({name: staticmethod(function).__call__ for name, function in changed.items()})


def change_datetime() -> None:
    """In the type itself, because libraries that are written in C or Rust tell a subclass from it."""
    attributes = gc.get_referents(vars(datetime.datetime))[0]
    attributes["now"] = classmethod(lambda cls, tz=None: cls.fromtimestamp(time.time(), tz))
    ctypes.pythonapi.PyType_Modified(ctypes.py_object(datetime.datetime))


class BootTimeFinder:
    """Linux works out the boot time from the wall clock, so it moves with a step, and each process's start too."""

    @staticmethod
    def find_spec(name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        if name != "psutil._pslinux" or not (spec := PathFinder.find_spec(name, path)):
            return None
        loader: Any = spec.loader
        load = loader.exec_module

        def load_and_change(module: Any) -> None:
            load(module)
            real = module.boot_time
            module.boot_time = lambda: real() + round(OFFSETS_S[STEPPED])

        loader.exec_module = load_and_change
        return spec


change_time()
change_datetime()
sys.meta_path.insert(0, BootTimeFinder)
