"""What a request may cost at worst, what it did cost, and how much a seat may use."""

import json
import math
from dataclasses import dataclass

from course.classroom.ledger import Cost
from minicoder.full.common.budget import PRICES, TIERS, Price
from mock_model.backend import Json, as_blocks
from mock_model.gateway import TOKENS
from mock_model.prompt import inner

DEFAULT_DOLLARS, DEFAULT_TOKENS = 5.0, 5_000_000
FRAMING_TOKENS = 1000  # what a provider adds around tools and messages
IMAGE_TOKENS = 50_000  # its size in bytes says nothing: it may be a URL, or compress very well


@dataclass(frozen=True)
class Tariff:
    price: Price
    limit: Cost  # infinite in the unit that does not count

    def worst(self, request: Json) -> Cost:
        """No token is shorter than a byte, and all of the input might be written to the cache."""
        images = []
        for message in request["messages"]:
            for block in as_blocks(message["content"]):
                images += [part for part in (block, *inner(block)) if part["type"] == "image"]
        sent = size(request) + FRAMING_TOKENS + sum(IMAGE_TOKENS - size(image) for image in images)
        return self.cost({"cache_creation_input_tokens": sent, "output_tokens": request["max_tokens"]})

    def cost(self, usage: Json) -> Cost:
        counts = [usage.get(name, 0) for name in TOKENS]
        return Cost(sum(counts), sum(n * rate for n, rate in zip(counts, self.price, strict=True)) / 1e6)

    def show(self, cost: Cost) -> str:
        return f"${cost.dollars:.2f}" if self.limit.tokens == math.inf else f"{cost.tokens:,} tokens"


def tariff_for(model: str, dollars: float | None = None, tokens: int | None = None) -> Tariff:
    price = None if model in TIERS else PRICES.get(model)  # the lowest tier would let a seat overspend
    if price and not tokens:
        return Tariff(price, Cost(math.inf, dollars or DEFAULT_DOLLARS))
    if dollars:
        raise ValueError(f"No single price is known for {model}, so set the limit with --tokens.")
    return Tariff(price or (0, 0, 0, 0), Cost(tokens or DEFAULT_TOKENS, math.inf))


def size(value: Json) -> int:
    return len(json.dumps(value, ensure_ascii=False).encode())
