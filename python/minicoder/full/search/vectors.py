"""A vector for each passage, kept in the index by content and model, so that no text is embedded twice."""

import asyncio
import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from minicoder.full.common.index import Index, stamp
from minicoder.full.search.embedders import Embedder

TEXTS_PER_BATCH = 32
MAX_TEXT_CHARS = 1500
TABLE = "CREATE TABLE IF NOT EXISTS vectors (digest BLOB PRIMARY KEY, vector BLOB)"
# Some models find any two texts 70% alike and others 0%. This text has nothing to do with software, so its
# likeness to the passages shows where a model's scale begins.
UNRELATED = "The heron stood in the shallow river while snow fell on the hills."

Floats = NDArray[np.float32]


@dataclass(frozen=True)
class Vectors:
    revision: object  # of the index, when these were loaded
    row_of: Mapping[int, int]  # by passage id
    ids: Sequence[int]
    matrix: Floats
    zero: float

    async def compare(self, embedder: Embedder, query: str) -> Floats:
        """How like the query each passage is: about 0 when unrelated, and 1 when the same."""
        [vector] = await unit_vectors(embedder, [query[:MAX_TEXT_CHARS]])
        likeness: Floats = np.einsum("ij,j->i", self.matrix, vector)  # `@` would start threads for this
        return (likeness - self.zero) / max(1 - self.zero, 1e-6)


def revision(index: Index) -> object:
    return index.path, stamp(index.path.stat()), index.rows("SELECT count(*) FROM passages")


async def unit_vectors(embedder: Embedder, texts: Sequence[str]) -> Floats:
    vectors = np.array(await embedder.embed(texts), np.float32)
    if vectors.ndim != 2 or len(vectors) != len(texts) or not vectors.size or not np.isfinite(vectors).all():
        raise ValueError("the model did not return one vector for each text")
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-9)
    return vectors


def survey(index: Index, model: str) -> tuple[dict[int, bytes], dict[bytes, str], dict[bytes, bytes]]:
    """Each passage's digest, the text of each digest, and the vectors we have. Unused ones are dropped."""
    digests, texts = {}, {}
    with index.open() as db:
        db.execute(TABLE)
        for id, title, body in [*db.execute("SELECT id, title, text FROM passages"), (0, "", UNRELATED)]:
            text = " ".join(f"{title} {body[: 4 * MAX_TEXT_CHARS]}".split())[:MAX_TEXT_CHARS]
            digests[id] = hashlib.sha256(f"{model}\0{text}".encode()).digest()
            texts[digests[id]] = text
        stored = dict(db.execute("SELECT digest, vector FROM vectors"))
        db.executemany("DELETE FROM vectors WHERE digest = ?", ([each] for each in stored.keys() - texts))
    return digests, texts, stored


def keep(index: Index, vectors: Mapping[bytes, bytes]) -> None:
    with index.open() as db:
        db.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", vectors.items())


async def load(index: Index, embedder: Embedder) -> Vectors:
    before = revision(index)  # if anyone writes from here on, ourselves included, the next query loads again
    digests, texts, stored = await asyncio.to_thread(survey, index, embedder.name)
    missing = sorted(texts.keys() - stored, key=lambda each: len(texts[each]))  # a batch pads to its longest
    for start in range(0, len(missing), TEXTS_PER_BATCH):
        index.progress("Embedding", start, len(missing))
        batch = missing[start : start + TEXTS_PER_BATCH]
        vectors = await unit_vectors(embedder, [texts[each] for each in batch])
        fresh = {digest: vector.tobytes() for digest, vector in zip(batch, vectors, strict=True)}
        await asyncio.to_thread(keep, index, fresh)
        stored |= fresh
    if missing:
        index.progress("Embedding", len(missing), len(missing))
    table = np.frombuffer(b"".join(stored[each] for each in digests.values()), np.float32)
    table = table.reshape(len(digests), -1)
    ids, matrix = list(digests)[:-1], table[:-1]
    zero = float(np.einsum("ij,j->i", matrix, table[-1]).mean()) if ids else 0.0
    return Vectors(before, {id: row for row, id in enumerate(ids)}, ids, matrix, zero)
