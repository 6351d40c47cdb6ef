"""Search: gathers the clues to a query from the keyword index, the vectors and the catalog, and ranks by them."""

import re
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from typing import TYPE_CHECKING

import numpy as np

from memory import rows
from memory.catalog import Catalog, Mask, Numbers, Scores
from memory.entries import Filter
from memory.keywords import Keywords, Term, numbers_of, substring
from memory.periods import periods
from memory.ranking import rank
from memory.results import Hit, Results
from memory.terms import UNSPACED, query_terms

if TYPE_CHECKING:
    from memory.encoder import Encoder

MAX_SUBSTRING_CHARS = 64
YEARS_BACK = 10


class SearchIndex:
    """For one thread at a time. `follow` comes first, in the same transaction as the search."""

    def __init__(self) -> None:
        self.catalog, self.keywords = Catalog(), Keywords()
        self.encoder: Encoder | None = None

    def follow(self, database: sqlite3.Connection, encoder: "Encoder | None") -> None:
        self.encoder = encoder
        self.catalog.follow(database)
        if encoder:
            self.catalog.vectors.follow(database, encoder.identity, encoder.dimensions, self.catalog.size)

    def search(self, database: sqlite3.Connection, query: str, where: Filter, limit: int, offset: int) -> Results[Hit]:
        catalog = self.catalog
        named = self._authors_in(query)
        # In a conversation every turn is close to its speakers' names, which would drown what is asked about them.
        subject = query
        for name in named.keys() & catalog.speakers:
            subject = named[name].sub(" ", subject)
        latest = time.gmtime(max(catalog.time.max(), 0)).tm_year
        # The model and SQLite take about as long as each other, and neither holds the GIL.
        with ThreadPoolExecutor(1) as aside:
            meaning = aside.submit(self._meaning, subject if any(map(str.isalnum, subject)) else query)
            terms = self._terms(database, query)
        authors = [catalog.authors[name] for name in named]
        dates = periods(query, range(latest - YEARS_BACK, latest + 1), datetime.now().astimezone())
        signals, found = rank(catalog, terms, meaning.result(), authors, dates, self._allowed(database, where))
        scores = sum(signals.values(), catalog.zeros())
        best = best_first(scores, found, offset + limit + 1)
        page = best[offset : offset + limit]
        held = [(term.word, term.is_in(page)) for term in terms]
        hits = [
            Hit(
                rows.by_number(database, number),
                round(float(scores[number]), 6),
                {name: part for name, signal in signals.items() if (part := round(float(signal[number]), 3))},
                tuple(word for word, holds in held if holds[place]),
            )
            for place, number in enumerate(page.tolist())
        ]
        return Results(hits, offset + limit if len(best) > offset + limit else None)

    def _meaning(self, text: str) -> Scores | None:
        """Every entry's cosine with the text, or None if no model reads it."""
        if not self.encoder:
            return None
        vector = self.encoder.encode_query(text)
        return self.catalog.vectors.products(vector) if vector.any() else None

    def _terms(self, database: sqlite3.Connection, query: str) -> list[Term]:
        terms = self.keywords.look_up(database, self.catalog, self.keywords.stems(query_terms(query)))
        piece = query.strip()
        if 0 < len(piece) <= MAX_SUBSTRING_CHARS and piece.isprintable() and " " not in piece:
            unknown = not any(len(term.holders) or len(term.labelled) for term in terms)
            # Terms cannot find part of a word, and in a text without spaces nothing shows where a word begins.
            if (unknown or len(piece) <= 2 or UNSPACED.search(piece)) and not UNSPACED.fullmatch(piece):
                part = substring(database, self.catalog, piece)
                terms += [part] if len(part.holders) else []
        return terms

    def _authors_in(self, query: str) -> dict[str, re.Pattern[str]]:
        lowered = query.lower()
        patterns = {
            name: re.compile(rf"(?<![A-Za-z0-9_]){re.escape(name)}(?:['’]s)?(?![A-Za-z0-9_])", re.IGNORECASE)
            for name in self.catalog.authors
            if name.lower() in lowered
        }
        return {name: pattern for name, pattern in patterns.items() if pattern.search(query)}

    def _allowed(self, database: sqlite3.Connection, where: Filter) -> Mask:
        condition, values = rows.condition(where)
        if not values:
            return self.catalog.exists if where.superseded else self.catalog.current
        allowed = np.zeros(self.catalog.size, np.bool_)
        query = f"SELECT group_concat(number) FROM entries WHERE {condition}"
        allowed[numbers_of(database.execute(query, values))] = True
        return allowed


def best_first(scores: Scores, found: Mask, count: int) -> Numbers:
    """Among equals, the last added comes first."""
    numbers = np.flatnonzero(found)
    if len(numbers) > count:
        values = scores[numbers]
        numbers = numbers[values >= np.partition(values, -count)[-count]]
    return numbers[np.lexsort((-numbers, -scores[numbers]))][:count]
