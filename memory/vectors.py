"""The entries' vectors in RAM, a row for each number.

They are rounded to 8 bits, which moves a cosine by about 0.001, and makes them a quarter of the size and a scan three
times as fast.
"""

import sqlite3

import numpy as np
import simsimd
from numpy.typing import NDArray

Floats = NDArray[np.float32]
READ_BATCH = 1024


class Vectors:
    """`lengths` has the share of each text that the model could read, and 0 for an entry that is not yet embedded."""

    def __init__(self) -> None:
        self._size = self._embedded = 0
        self._rows: NDArray[np.int8] = np.zeros((0, 0), np.int8)
        self._steps: Floats = np.zeros(0, np.float32)
        self._lengths: Floats = np.zeros(0, np.float32)

    def follow(self, database: sqlite3.Connection, model: str, dimensions: int, size: int) -> None:
        self._size = size
        if (room := len(self._rows)) < size:
            grown = np.zeros((2 * size, dimensions), np.int8)  # rows that are never written take no memory
            if room:
                grown[: self._embedded + 1] = self._rows[: self._embedded + 1]
            self._rows = grown
            self._steps, self._lengths = (np.pad(each, (0, 2 * size - room)) for each in (self._steps, self._lengths))
        query = "SELECT number, vector FROM vectors WHERE model = ? AND number > ? ORDER BY number"
        found = database.execute(query, (model, self._embedded))
        while batch := found.fetchmany(READ_BATCH):
            numbers = [row[0] for row in batch]
            stored = np.frombuffer(b"".join(row[1] for row in batch), np.float16)
            vectors = stored.reshape(len(batch), -1).astype(np.float32)
            self._rows[numbers], self._steps[numbers] = _rounded(vectors)
            self._lengths[numbers] = np.linalg.norm(vectors, axis=1)
            self._embedded = numbers[-1]

    @property
    def lengths(self) -> Floats:
        return self._lengths[: self._size]

    def products(self, vector: Floats) -> Floats:
        """With each entry's vector: their cosine, if the model could read both texts."""
        row, step = _rounded(vector[np.newaxis])
        sums = np.asarray(simsimd.cdist(row, self._rows[: self._size], "dot"), np.float32).ravel()
        products: Floats = sums * self._steps[: self._size] * step[0]
        return products


def _rounded(vectors: Floats) -> tuple[NDArray[np.int8], Floats]:
    """Each row in whole steps, and the size of its step."""
    steps = np.abs(vectors).max(axis=1) / np.float32(127)
    return np.rint(vectors / np.maximum(steps, 1e-12)[:, np.newaxis]).astype(np.int8), steps
