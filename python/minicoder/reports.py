"""A conversation's cost, size and content, as text for people."""

import json
import re
from collections import Counter
from collections.abc import Sequence

from minicoder.budget import Budget
from minicoder.compaction.context import Context
from minicoder.compaction.prune import BYTES_PER_TOKEN, weigh
from minicoder.compaction.summary import typed
from minicoder.messages import Message, text_of

BAR_WIDTH = 30
PARTS = {"tool_result": "tool results", "tool_use": "tool calls", "thinking": "reasoning"}


def dollars(amount: float | None) -> str:
    return "unknown" if amount is None else f"${amount:.4f}"


def cost(budget: Budget) -> str:
    lines = [
        f"{name}: {used.input:,} in, {used.cache_read:,} read from the cache, {used.cache_write:,} written "
        f"to it, {used.output:,} out; cost {dollars(budget.cost(name))}"
        for name, used in budget.used.items()
    ]
    return "\n".join([*lines, f"Total: {budget.tokens():,} tokens; cost {dollars(budget.usd())}"])


def window(context: Context) -> str:
    """The total is the provider's count. How it divides is our estimate."""
    system = int(len(context.request.system.encode()) / BYTES_PER_TOKEN)
    parts = Counter({"system prompt": system, "tool schemas": context.overhead() - system})
    for message in context.history.messages:
        for block in message["content"]:
            parts[PARTS.get(block["type"], f"{message['role']} messages")] += weigh(block)
    size, lines = context.size(), []
    for name, estimate in parts.items():
        share = estimate / parts.total()
        lines.append(f"{name:<19}{'█' * round(share * BAR_WIDTH):<{BAR_WIDTH}}{round(share * size):>9,}")
    used = "█" * max(1, round(size / context.window * BAR_WIDTH))
    whole = f"{'window':<19}{used:░<{BAR_WIDTH}}{size:>9,} of {context.window:,}"
    return "\n".join([*lines, "", whole, f"Compaction starts at {context.limit():,.0f} tokens."])


def words(messages: Sequence[Message]) -> str:
    return "\n".join(text_of(typed(message) or message["content"]) for message in messages)


def markdown(messages: Sequence[Message], calls: bool = True) -> str:
    parts = []
    for message in messages:
        if said := text_of(typed(message) if message["role"] == "user" else message["content"]):
            parts.append(f"{message['role'].title()}: {said}")
        for block in message["content"] if calls else ():
            if block["type"] == "tool_use":
                parts.append(fenced(f"{block['name']} {json.dumps(block['input'], ensure_ascii=False)}"))
            elif block["type"] == "tool_result":
                parts.append(fenced(text_of(block["content"])))
    return "\n\n".join(parts) + "\n"


def fenced(content: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", content))])
    return f"{fence}\n{content.rstrip()}\n{fence}"
