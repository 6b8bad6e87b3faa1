"""Minicoder as a library: add a tool, send a prompt, and follow the events."""

import asyncio

from minicoder.chat import open_chat
from minicoder.events import TextDelta
from minicoder.options import Options
from minicoder.tool import Arguments, Result, define


class CountWords(Arguments):
    """Count the words in a text."""

    text: str


async def count_words(args: CountWords) -> Result:
    return Result(f"{len(args.text.split())} words")


async def main() -> None:
    options = Options(mock=True, allowed_tools=["CountWords"])
    async with open_chat(options, tools=[define(CountWords, count_words)]) as chat:
        async for event in chat.conversation.send('Use CountWords with text="one two three"'):
            if isinstance(event, TextDelta):
                print(event.text, end="")


asyncio.run(main())
