"""The book's budget, which also knows what each model has used and what that cost."""

from collections.abc import Mapping
from contextlib import aclosing
from dataclasses import dataclass, field

from minicoder import session
from minicoder.events import Counted, Events, Reply, Retrying, Usage
from minicoder.model import Model, Request

Price = tuple[float, float, float, float]  # dollars per million tokens, in the order of Usage's fields
Tiers = Mapping[int, Price]  # by the size of prompt above which each applies, starting with 0
PRICES: Mapping[str, Price] = {
    "claude-opus-5-6": (4, 20, 0.4, 5),
    "claude-sonnet-5-6": (2, 10, 0.2, 2.5),
    "claude-haiku-5-5": (0.1, 0.5, 0.01, 0.125),  # five times this for a prompt of over 100,000 tokens
    "claude-haiku-4-5": (1, 5, 0.1, 1.25),
}
TIERS: Mapping[str, Tiers] = {
    "claude-haiku-5-5": {0: PRICES["claude-haiku-5-5"], 100_000: (0.5, 2.5, 0.05, 0.625)},
}


@dataclass(kw_only=True)
class Budget(session.Budget):
    max_usd: float | None = None
    prices: Mapping[str, Price] = field(default_factory=lambda: PRICES)
    used: dict[str, Usage] = field(default_factory=dict)  # by model
    tiers: dict[str, Tiers] = field(default_factory=dict)
    surcharges: dict[str, float] = field(default_factory=dict)  # dollars, for prompts in a higher tier

    def add_price(self, model: str, tiers: Tiers) -> None:
        if tiers and model not in self.prices:
            self.prices = {**self.prices, model: tiers[0]}
            self.tiers[model] = tiers

    def require_price(self, model: str) -> None:
        if self.max_usd is not None and model not in self.prices:
            raise ValueError(f"The price of {model} is unknown, so a money budget cannot be kept.")

    def charge(self, model: str, usage: Usage, prompt_tokens: int = 0) -> None:
        self.tokens += usage.total
        self.used[model] = combined(self.used.get(model, Usage()), usage)
        tiers = self.tiers.get(model, {})
        reached = [start for start in tiers if start < prompt_tokens]
        if reached:
            extra = dollars(usage, tiers[max(reached)]) - dollars(usage, tiers[0])
            self.surcharges[model] = self.surcharges.get(model, 0) + extra

    def cost(self, model: str) -> float | None:
        if model not in self.prices:
            return None
        return dollars(self.used[model], self.prices[model]) + self.surcharges.get(model, 0)

    def usd(self) -> float | None:
        """None if any price is unknown: a total that leaves something out is worse than no total."""
        total: float = 0
        for model in self.used:
            cost = self.cost(model)
            if cost is None:
                return None
            total += cost
        return total

    def spent(self) -> str:
        return super().spent() or self.money_spent()

    def money_spent(self) -> str:
        if self.max_usd is None:
            return ""
        usd = self.usd()
        if usd is None:
            return "A model's price is unknown, so the money budget cannot be kept."
        if usd >= self.max_usd:
            return f"Spent ${usd:.4f} of ${self.max_usd}."
        return ""


def dollars(used: Usage, price: Price) -> float:
    input_price, output_price, read_price, write_price = price
    millionths = (
        used.input * input_price
        + used.output * output_price
        + used.cache_read * read_price
        + used.cache_write * write_price
    )
    return millionths / 1e6


def combined(one: Usage, other: Usage) -> Usage:
    return Usage(
        input=one.input + other.input,
        output=one.output + other.output,
        cache_read=one.cache_read + other.cache_read,
        cache_write=one.cache_write + other.cache_write,
    )


def difference(now: Usage, before: Usage) -> Usage:
    return Usage(
        input=now.input - before.input,
        output=now.output - before.output,
        cache_read=now.cache_read - before.cache_read,
        cache_write=now.cache_write - before.cache_write,
    )


def metered(model: Model, budget: Budget) -> Model:
    """Charge tokens the moment they are reported: a reply that is cut or interrupted is billed too."""

    async def stream(request: Request) -> Events:
        charged = Usage()  # for this attempt
        async with aclosing(model(request)) as events:
            async for event in events:
                if isinstance(event, Counted | Reply):
                    prompt_tokens = event.usage.total - event.usage.output
                    budget.charge(event.model, difference(event.usage, charged), prompt_tokens)
                    charged = event.usage
                elif isinstance(event, Retrying):
                    charged = Usage()
                if not isinstance(event, Counted):
                    yield event

    return stream
