"""Hosted models' prices and windows, from the table that genai-prices ships. Nothing is downloaded."""

from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from typing import TYPE_CHECKING

from minicoder.full.common.budget import Price, Tiers

if TYPE_CHECKING:
    from genai_prices.types import ModelPrice


@dataclass(frozen=True)
class Listing:
    window: int | None
    tiers: Tiers  # empty if it has no price


UNLISTED = Listing(None, {})


@cache
def look_up(base_url: str, model: str) -> Listing:
    """By the server's address: the same model costs something else elsewhere, and nothing at home."""
    if not base_url.startswith("https://"):
        return UNLISTED
    from genai_prices.data_snapshot import get_snapshot  # it takes a fifth of a second

    try:
        _, entry = get_snapshot().find_provider_model(model.removeprefix("models/"), None, None, base_url)
    except LookupError:
        return UNLISTED
    return Listing(entry.context_window, tiers_of(entry.get_prices(datetime.now(UTC))))


def tiers_of(prices: "ModelPrice") -> Tiers:
    fresh = rates(prices, "input_mtok")
    output = rates(prices, "output_mtok")
    if not fresh or not output:
        return {}
    read = rates(prices, "cache_read_mtok") or fresh
    written = rates(prices, "cache_write_mtok") or fresh
    tiers: dict[int, Price] = {}
    for start in {*fresh, *output, *read, *written}:
        tiers[start] = (at(start, fresh), at(start, output), at(start, read), at(start, written))
    return tiers


def rates(prices: "ModelPrice", kind: str) -> dict[int, float]:
    """For one kind of token, by the size of prompt above which each applies."""
    from genai_prices.types import TieredPrices

    listed = getattr(prices, kind, None)
    if listed is None:
        return {}
    if not isinstance(listed, TieredPrices):
        return {0: float(listed)}
    return {0: float(listed.base)} | {tier.start: float(tier.price) for tier in listed.tiers}


def at(size: int, rates: dict[int, float]) -> float:
    return rates[max(start for start in rates if start <= size)]
