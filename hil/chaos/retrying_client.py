"""The owner's client of the API, which sends a request again until it is answered."""

import threading
import time
from collections.abc import Callable
from typing import TypeVar

from gateway.client import Client
from hil.chaos.records import Records
from host.base.errors import Unavailable
from host.replies.desk import Session

T = TypeVar("T")
# Only a gateway that has stopped serving takes this long, however busy the machine is.
STALL_S = 180.0
RETRY_S = 0.1
MAX_PENDING_JOBS = 4


class RetryingClient:
    def __init__(self, records: Records, api: Client) -> None:
        self._records, self.api = records, api
        # Set whenever a write sets out, so that a kill can be aimed at one.
        self.writing = threading.Event()
        # The clients send nothing new after the first, and give up what is under way after the second.
        self.ending, self.abandoned = threading.Event(), threading.Event()

    def insist(self, request: Callable[[], T], *, writes: bool = True) -> T:
        deadline, is_first_try = time.monotonic() + STALL_S, True
        while True:
            if writes:
                self.writing.set()
            try:
                return request()
            except Unavailable as error:
                if is_for_room(error):
                    self._records.refused_for_room += 1
                elif writes and is_first_try:
                    self._records.unanswered += 1
                if self.abandoned.wait(RETRY_S) or time.monotonic() > deadline:
                    raise
                is_first_try = False

    def read(self, request: Callable[[Client], T]) -> T:
        return self.insist(lambda: request(self.api), writes=False)

    def write(self, request: Callable[[Client], T]) -> T:
        return self.insist(lambda: request(self.api))

    def session(self, name: str) -> Session | None:
        """None unless it holds a slot."""
        return next((each for each in self.read(Client.sessions) if each["session"] == name), None)

    def is_queue_long(self, agent: str) -> bool:
        return bool(self.read(lambda api: api.jobs("pending", agent, limit=MAX_PENDING_JOBS)).next)


def is_for_room(refusal: Unavailable) -> bool:
    return "room" in str(refusal)
