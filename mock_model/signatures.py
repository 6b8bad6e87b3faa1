"""Signed thinking: a block is good only in the conversation that produced it.

The server keeps nothing: a signature itself says what came before its block. It catches mistakes, and
is no secret.
"""

from dataclasses import astuple, dataclass, replace

from mock_model.backend import Json, invalid
from mock_model.prompt import Piece, digest


@dataclass(frozen=True)
class Place:
    """Where in a conversation a thinking block stands."""

    model: str
    prefix: str = ""  # tools, system and messages before it, without their thinking
    previous: str = ""  # the thinking block before it
    position: int = 0  # how many thinking blocks come before it


def sign(place: Place, text: str) -> str:
    claim = ".".join(map(str, astuple(place)))
    return f"{claim}.{digest(claim, text)}"


def read(signature: str, text: str) -> Place | None:
    """The place that a signature claims, or None if it or its text has been changed."""
    claim, _, seal = signature.rpartition(".")
    match claim.split("."):
        case [model, prefix, previous, position] if seal == digest(claim, text) and position.isdecimal():
            return Place(model, prefix, previous, int(position))
    return None


def check_thinking(request: Json, run: list[Piece], bound: bool) -> Place:
    """Refuse thinking that was changed or, if `bound`, moved. Give the place of the reply to come."""
    binding = (request.get("thinking") or {}).get("block_binding") or {}
    place = Place(digest(request["model"])[:8])
    for piece in run:
        if piece.block.get("type") == "redacted_thinking":
            continue
        if piece.block.get("type") != "thinking":
            place = Place(place.model, digest(place.prefix, piece.digest), place.previous, place.position)
            continue
        signed = read(piece.block["signature"], piece.block["thinking"])
        problem = f"{piece.path}: Invalid `signature` in `thinking` block"
        if signed is None:
            raise invalid(problem, "invalid_encrypted_content")
        if signed.model != place.model:
            continue  # the API silently drops what another model thought
        if not bound or fits(signed, place):
            place = replace(place, previous=digest(piece.block["signature"]), position=place.position + 1)
        elif binding.get("prefix_mismatch_behavior") != "drop_block":
            raise invalid(
                f"{problem}. The block is bound to a different conversation: the system prompt, the tools "
                "or an earlier message changed after it was written."
            )
    return place


def fits(signed: Place, found: Place) -> bool:
    """Earlier thinking may be gone from the start, but not from the middle, and none may have come back."""
    unbroken = found.position == 0 or signed.previous == found.previous
    return signed.prefix == found.prefix and unbroken and found.position <= signed.position
