"""What the conversation has used, and how much it may."""

from collections.abc import Mapping
from contextlib import aclosing
from dataclasses import astuple, dataclass, field
from operator import add, mul

from minicoder.events import Counted, Events, Reply, Retrying, Usage
from minicoder.model import Model, Request

Price = tuple[float, float, float, float]  # dollars per million tokens, in the order of Usage's fields
PRICES: Mapping[str, Price] = {
    "claude-opus-5-6": (4, 20, 0.4, 5),
    "claude-sonnet-5-6": (2, 10, 0.2, 2.5),
    "claude-haiku-5-5": (0.1, 0.5, 0.01, 0.125),  # its lowest tier
    "claude-haiku-4-5": (1, 5, 0.1, 1.25),
}


@dataclass
class Budget:
    max_tokens: int | None = None
    max_usd: float | None = None
    prices: Mapping[str, Price] = field(default_factory=lambda: PRICES)
    used: dict[str, Usage] = field(default_factory=dict)  # by model

    def require_price(self, model: str) -> None:
        if self.max_usd is not None and model not in self.prices:
            raise ValueError(f"The price of {model} is unknown, so a money budget cannot be kept.")

    def charge(self, model: str, usage: Usage) -> None:
        self.used[model] = Usage(
            *map(add, vars(self.used.get(model, Usage())).values(), vars(usage).values())
        )

    def tokens(self) -> int:
        return sum(usage.total for usage in self.used.values())

    def cost(self, model: str) -> float | None:
        price = self.prices.get(model)
        return sum(map(mul, astuple(self.used[model]), price)) / 1e6 if price else None

    def usd(self) -> float | None:
        """None if any price is unknown: a total that leaves something out is worse than no total."""
        costs = [self.cost(model) for model in self.used]
        return None if None in costs else sum(filter(None, costs))

    def spent(self) -> str:
        """Why no more requests may be sent, or nothing."""
        if self.max_tokens is not None and self.tokens() >= self.max_tokens:
            return f"Used {self.tokens()} tokens of {self.max_tokens}."
        if self.max_usd is not None:
            if (usd := self.usd()) is None:
                return "A model's price is unknown, so the money budget cannot be kept."
            if usd >= self.max_usd:
                return f"Spent ${usd:.4f} of ${self.max_usd}."
        return ""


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
                    budget.charge(event.model, difference(event.usage, charged))
                    charged = event.usage
                elif isinstance(event, Retrying):
                    charged = Usage()
                if not isinstance(event, Counted):
                    yield event

    return stream
