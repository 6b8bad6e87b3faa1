"""Rank by keywords and by meaning together. Keywords find names; vectors find what is said in other words."""

import asyncio
import json
import math
import sqlite3
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from minicoder.full.common.index import COMMON, Hit, Index, Passage, Rank, words
from minicoder.full.search.embedders import Embedder

if TYPE_CHECKING:
    from minicoder.full.search.vectors import Vectors

CANDIDATES = 200  # from each of the two searches
FULL_MATCH_WORDS = 8  # a long prompt need not match in full
TOP = 10  # a passage that is this high in both is a double hit
REST_SECONDS = 120  # after a failure, so that a dead endpoint does not hold up every prompt
BY_ID = """
    SELECT id, source, title, text, kind, line FROM passages WHERE id IN (SELECT value FROM json_each(?))
"""


@dataclass(frozen=True)
class Blend:
    """A passage scores up to 1 for meaning what the query does, and up to `keywords` for its words."""

    keywords: float
    double_hit: float
    power: int  # above 1, one word shared by chance counts for next to nothing
    min_likeness: float  # for a passage that shares no word with the query
    near_best: float  # the part of the best score that any other must reach
    max_share: float  # see Index.bm25


NOTES = Blend(keywords=0.5, double_hit=0.1, power=3, min_likeness=0.25, near_best=0.5, max_share=0.2)
CODE = Blend(keywords=0.4, double_hit=0.05, power=1, min_likeness=0.15, near_best=0.0, max_share=1.0)


def hybrid(embedder: Embedder | None, blend: Blend, warn: Callable[[str], None]) -> Rank:
    """Without an embedder, or while it fails, this ranks by keywords alone."""
    loaded: Vectors | None = None
    resting_until = 0.0

    async def by_meaning(embedder: Embedder, index: Index, query: str, matched: list[Hit]) -> list[Hit]:
        """The passages most like the query, and the `matched` ones too, each scored by its likeness."""
        from minicoder.full.search import vectors

        nonlocal loaded
        if not loaded or loaded.revision != vectors.revision(index):
            loaded = await vectors.load(index, embedder)
        known = loaded
        likeness = await known.compare(embedder, query)
        rows = {int(row) for row in likeness.argsort()[-CANDIDATES:] if likeness[row] >= blend.min_likeness}
        rows |= {known.row_of[hit.id] for hit in matched if hit.id in known.row_of}
        found = index.rows(BY_ID, json.dumps([known.ids[row] for row in rows]))
        return best_first([Hit(float(likeness[known.row_of[id]]), id, Passage(*rest)) for id, *rest in found])

    async def rank(index: Index, query: str) -> list[Hit]:
        nonlocal resting_until
        matched = await asyncio.to_thread(index.bm25, query, CANDIDATES, blend.max_share)
        similar = []
        if embedder and time.monotonic() >= resting_until:
            try:
                similar = await by_meaning(embedder, index, query, matched)
            except sqlite3.Error:
                raise  # the index knows how to mend itself
            except Exception as error:
                resting_until = time.monotonic() + REST_SECONDS
                hint = " Install minicoder[embeddings]." if isinstance(error, ImportError) else ""
                why = str(error) or repr(error)
                warn(f"Embeddings failed ({why}), so only keywords count for now.{hint}")
        # BM25 has no fixed scale. This is about what a passage would score if it held every word asked for.
        terms = min(len(set(words(query)) - COMMON), FULL_MATCH_WORDS)
        full_match = terms * math.log(len(loaded.ids) + 1) if loaded and similar else 0.0
        return combine(matched, similar, blend, full_match)

    return rank


def combine(matched: list[Hit], similar: list[Hit], blend: Blend, full_match: float) -> list[Hit]:
    scores = {hit.id: max(hit.score, 0.0) for hit in similar}
    double_hits = {hit.id for hit in matched[:TOP]} & {hit.id for hit in similar[:TOP]}
    for hit in matched:
        weight = blend.keywords
        if hit.id in double_hits:
            weight += blend.double_hit
        part = hit.score / max(matched[0].score, full_match)
        if similar:
            part **= blend.power
        scores[hit.id] = scores.get(hit.id, 0.0) + weight * part
    passages = {hit.id: hit.passage for hit in (*matched, *similar)}
    hits = best_first([Hit(score, id, passages[id]) for id, score in scores.items()])
    return [hit for hit in hits if hit.score >= blend.near_best * hits[0].score]


def best_first(hits: list[Hit]) -> list[Hit]:
    return sorted(hits, key=lambda hit: (-hit.score, hit.passage.source, hit.passage.line))
