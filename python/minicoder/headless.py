"""`minicoder -p`: no terminal and no questions, and a clean end on a signal."""

import argparse
import asyncio
import signal
import time
from collections.abc import Awaitable, Callable
from functools import partial

from minicoder.chat import open_chat
from minicoder.full.scripting.channel import Channel
from minicoder.full.scripting.stdin import complain, input_lines, piped
from minicoder.options import first_line, options_from
from minicoder.output import Output, Run


def answer(arguments: argparse.Namespace, started: Callable[[], None]) -> int:
    output = Output(arguments)
    if arguments.input_format == "stream-json":
        return until_signal(partial(answer_each, arguments, output, started)) or output.exit_code
    began = time.perf_counter()
    data = piped(optional=bool(arguments.prompt.strip()) and not arguments.input_format)
    if not (arguments.prompt + data).strip():
        raise ValueError("There is no prompt. Give one right after -p, or on standard input.")

    async def answer_once() -> None:
        async with open_chat(options_from(arguments), show=output.show) as chat:
            started()
            output.begin(chat)
            run = Run(began)
            typed = first_line(arguments)  # only this can name a /command; `data` is plain text
            await output.perform(run, typed, chat.send(typed, data))
            output.finish(run, chat)

    return until_signal(answer_once) or output.exit_code


async def answer_each(
    arguments: argparse.Namespace, output: Output, started: Callable[[], None]
) -> None:
    from minicoder.driven import serve  # a single prompt needs none of it

    await serve(arguments, output, Channel(input_lines()), started)


def until_signal(work: Callable[[], Awaitable[None]]) -> int:
    """A signal cancels the work, and the result is then the shell's code for it. Otherwise 0."""
    signals: list[int] = []

    async def main() -> None:
        loop = asyncio.get_running_loop()
        task = asyncio.current_task()

        def stop(number: int, _: object) -> None:
            if task and not signals:  # a second cancellation would cut the cleaning up short
                loop.call_soon_threadsafe(task.cancel)
            signals.append(number)

        for each in signal.Signals:
            if each.name in ("SIGINT", "SIGTERM", "SIGHUP"):  # Windows lacks the last
                signal.signal(each, stop)
        await work()

    try:
        asyncio.run(main())
    except asyncio.CancelledError:
        complain("Interrupted.")
    return 128 + signals[0] if signals else 0
