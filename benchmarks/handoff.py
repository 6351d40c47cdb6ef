"""Vectors from one member to another through shared memory, against the same numbers spelled out in messages."""

import json
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial

import numpy as np

from host.team.budget import MAX_HOP_BUDGET, HopBudget
from host.team.handoff.exchange import HandoffExchange
from host.team.handoff.segments import Vectors
from host.team.local_mail import LocalMail

ROUNDS = 9
DIMENSIONS = 384
ROWS_PER_MESSAGE = 48  # what fits in one, at nine digits a number


def as_attachment(mail: LocalMail, vectors: Vectors) -> int:
    """Like `as_digits`, returns the bytes in messages."""
    with HandoffExchange(mail, "bench", "ada") as ada, HandoffExchange(mail, "bench", "bob") as bob:
        sent = ada.send("bob", {"rows": vectors}, action="rank")
        with bob.receive() as received:
            assert received and np.array_equal(received.attachments["rows"], vectors)
    return len(sent.message.text)


def as_digits(mail: LocalMail, vectors: Vectors) -> int:
    size, rows = 0, []
    for start in range(0, len(vectors), ROWS_PER_MESSAGE):
        lines = (",".join(f"{x:.9g}" for x in row) for row in vectors[start : start + ROWS_PER_MESSAGE].tolist())
        size += len(mail.send("bench", "ada", "bob", "\n".join(lines)).text)
        with mail.take("bench", "bob") as (message,):
            rows += [json.loads(f"[{line}]") for line in message.text.split("\n")]
    assert np.array_equal(np.array(rows, np.float32), vectors)
    return size


def timed(transfer: Callable[[], int]) -> tuple[float, int]:
    started = time.perf_counter()
    size = transfer()
    return time.perf_counter() - started, size


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, LocalMail(f"{folder}/team.db", HopBudget(MAX_HOP_BUDGET)) as mail:
        for name in ("ada", "bob"):
            mail.join("bench", name)
        for count in (1, 30, 1000):
            vectors = np.random.default_rng(0).random((count, DIMENSIONS), np.float32)
            rounds = [[timed(partial(way, mail, vectors)) for way in (as_attachment, as_digits)] for _ in range(ROUNDS)]
            shared_s, digits_s = (statistics.median(each[way][0] for each in rounds) for way in (0, 1))
            print(
                f"{count} x {DIMENSIONS}: shared memory {shared_s * 1000:.1f} ms and {rounds[0][0][1]:,} bytes in"
                f" messages; digits {digits_s * 1000:.1f} ms and {rounds[0][1][1]:,}; {shared_s / digits_s:.2f} times"
            )


if __name__ == "__main__":
    main()
