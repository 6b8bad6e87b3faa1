"""A request as the model reads it: one run of pieces, tools first, then system, then messages.

Token counts, the cache and signatures all work on this run. It knows nothing of the wire formats.
"""

import hashlib
import json
import math
from dataclasses import dataclass

from mock_model.backend import Json, as_blocks

BYTES_PER_TOKEN = 4
TOKENS_PER_BLOCK = 3
TOKENS_PER_ATTACHMENT = 1600
THINKING = ("thinking", "redacted_thinking")


@dataclass(frozen=True)
class Piece:
    path: str  # where it stands in the request, for error messages
    block: Json
    digest: str  # of what the model reads, so moving a cache marker leaves it unchanged
    tokens: int
    marker: Json | None  # its cache_control


def pieces(request: Json) -> list[Piece]:
    tools = enumerate(request.get("tools") or [])
    run = [piece(f"tools.{i}", "tool", tool) for i, tool in tools if not tool.get("defer_loading")]
    run += [piece(f"system.{i}", "system", block) for i, block in enumerate(as_blocks(request.get("system")))]
    for i, message in enumerate(request["messages"]):
        for j, block in enumerate(as_blocks(message["content"])):
            run.append(piece(f"messages.{i}.content.{j}", message["role"], block))
    return run


def piece(path: str, role: str, block: Json) -> Piece:
    read = unmarked(block)
    markers = [part["cache_control"] for part in [*inner(block), block] if part.get("cache_control")]
    return Piece(
        path, block, digest(role, compact(read)), block_tokens(read), markers[-1] if markers else None
    )


def inner(block: Json) -> list[Json]:
    return as_blocks(block.get("content")) if block.get("type") == "tool_result" else []


def unmarked(block: Json) -> Json:
    read = {key: value for key, value in block.items() if key != "cache_control" and value is not None}
    if block.get("type") == "tool_result":
        read["content"] = [unmarked(part) for part in inner(block)]
    return read


def block_tokens(block: Json) -> int:
    match block:
        case {"type": "text", "text": str(text)} | {"type": "thinking", "thinking": str(text)}:
            size = text_tokens(text)
        case {"type": "tool_use", "name": name, "input": arguments}:
            size = text_tokens(compact([name, arguments]))
        case {"type": "tool_result"}:
            size = sum(block_tokens(part) for part in inner(block))
        case {"type": "image"} | {"type": "document", "source": {"type": "base64"}}:
            size = TOKENS_PER_ATTACHMENT
        case _:
            size = text_tokens(compact(block))
    return TOKENS_PER_BLOCK + size


def count_tokens(request: Json) -> int:
    return sum(piece.tokens for piece in pieces(request))


def text_tokens(text: str) -> int:
    """An estimate, the same on every machine: a token for every four bytes of UTF-8, rounded up."""
    return math.ceil(len(utf8(text)) / BYTES_PER_TOKEN)


def first_tokens(text: str, tokens: int) -> str:
    return utf8(text)[: tokens * BYTES_PER_TOKEN].decode(errors="ignore")


def digest(*parts: str) -> str:
    return hashlib.sha256(utf8("\0".join(parts))).hexdigest()[:24]


def utf8(text: str) -> bytes:
    return text.encode(errors="surrogatepass")  # a scripted reply may hold a lone surrogate on purpose


compact = json.JSONEncoder(ensure_ascii=False, sort_keys=True, separators=(",", ":")).encode
