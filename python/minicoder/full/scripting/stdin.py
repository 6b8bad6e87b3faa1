"""Standard input, read by threads that can be left waiting.

They do not use sys.stdin: a thread left waiting on that would hold its lock while Python exits.
"""

import io
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import redirect_stdout

from minicoder.console import say
from minicoder.full.common.encoding import codec, decode

MAX_INPUT_BYTES = 10_000_000
PATIENCE_SECONDS = 3
WENT_ON = (
    f"Nothing came on standard input in {PATIENCE_SECONDS} s, so it is left out. "
    "To wait for it, add --input-format text. If there is none, add < /dev/null."
)


def complain(words: str) -> None:
    with redirect_stdout(sys.stderr):
        say(words)


def piped(*, optional: bool) -> str:
    """All of standard input. Once it has begun it is waited for, or the answer would be wrong."""
    if not sys.stdin or sys.stdin.isatty():
        return ""
    descriptor = sys.stdin.fileno()
    begun = threading.Event()
    whole: Future[bytes] = Future()

    def read() -> None:
        try:
            with open(descriptor, "rb", closefd=False) as stdin:
                stdin.peek(1)
                begun.set()
                whole.set_result(stdin.read(MAX_INPUT_BYTES + 1))
        except OSError as error:
            whole.set_exception(error)
            begun.set()

    reader = threading.Thread(target=read, daemon=True)
    reader.start()
    reader.join(PATIENCE_SECONDS)
    if optional and not begun.is_set():
        complain(WENT_ON)
        return ""
    if not whole.done():
        complain("Waiting for standard input to end.")
    data = whole.result()
    if len(data) > MAX_INPUT_BYTES:
        raise ValueError(
            f"Standard input is over {MAX_INPUT_BYTES:,} bytes. Name a file in the prompt instead."
        )
    return decode(data, errors="replace")


def input_lines() -> Iterator[str]:
    """Each line as soon as it has come."""
    with open(sys.stdin.fileno(), "rb", closefd=False) as stdin:
        reader = io.TextIOWrapper(stdin, codec(stdin.peek(4)), errors="replace")
        while True:
            line = reader.readline(MAX_INPUT_BYTES + 1)
            if not line:
                return
            if len(line) > MAX_INPUT_BYTES:
                raise ValueError(f"A line of standard input is over {MAX_INPUT_BYTES:,} characters.")
            yield line.removeprefix("\ufeff")
