"""A conversation's cost, size and content, as text for people."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from math import ceil
from shutil import get_terminal_size

from minicoder.compaction.prune import BYTES_PER_TOKEN
from minicoder.full.common.budget import Budget
from minicoder.full.compaction.context import CountedContext
from minicoder.full.compaction.prune import weigh
from minicoder.full.compaction.summary import typed
from minicoder.messages import Message, text_of

BAR_WIDTH, LABELS_WIDTH = 30, 29
PARTS = {"tool_result": "tool results", "tool_use": "tool calls", "thinking": "reasoning"}


def dollars(amount: float | None) -> str:
    return "unknown" if amount is None else f"${amount:.4f}"


def cost(budget: Budget) -> str:
    lines = [
        f"{name}: {used.input:,} in, {used.cache_read:,} read from the cache, {used.cache_write:,} written "
        f"to it, {used.output:,} out; cost {dollars(budget.cost(name))}"
        for name, used in budget.used.items()
    ]
    total = f"Total: {budget.tokens:,} tokens; cost {dollars(budget.usd())} since Minicoder started"
    return "\n".join([*lines, total])


def window(context: CountedContext) -> str:
    """The total is the provider's count. How it divides is our estimate."""
    system = int(len(context.request.system.encode()) / BYTES_PER_TOKEN)
    parts = Counter({"system prompt": system, "tool schemas": context.overhead() - system})
    for message in context.history.messages:
        for block in message["content"]:
            parts[PARTS.get(block["type"], f"{message['role']} messages")] += weigh(block)
    size = context.size()
    width = max(1, min(BAR_WIDTH, get_terminal_size().columns - LABELS_WIDTH))

    def row(name: str, tokens: int, whole: int, rest: str) -> str:
        return f"{name:<19}{('█' * ceil(width * tokens / whole)).ljust(width, rest)}{tokens:>9,}"

    rows = [row(name, size * estimate // parts.total(), size, " ") for name, estimate in parts.items()]
    limits = f"The window holds {context.window:,} tokens.\nCompaction starts at {context.limit():,.0f}."
    return "\n".join([*rows, "", row("in all", size, context.window, "░"), limits])


def said(message: Message) -> str:
    return text_of(typed(message) if message["role"] == "user" else message["content"])


def markdown(messages: Sequence[Message]) -> str:
    parts = []
    for message in messages:
        words = said(message)
        if words:
            parts.append(f"{message['role'].title()}: {words}")
        for block in message["content"]:
            if block["type"] == "tool_use":
                parts.append(fenced(f"{block['name']} {json.dumps(block['input'], ensure_ascii=False)}"))
            elif block["type"] == "tool_result":
                parts.append(fenced(text_of(block["content"])))
    return "\n\n".join(parts) + "\n"


def fenced(content: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", content))])
    return f"{fence}\n{content.rstrip()}\n{fence}"
