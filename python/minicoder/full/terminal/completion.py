"""Complete /commands and @files, and remember what was typed before."""

import asyncio
import heapq
import re
import time
from collections.abc import AsyncGenerator, Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document
from prompt_toolkit.history import FileHistory

from minicoder.full.common.folders import private
from minicoder.full.common.ripgrep import ripgrep
from minicoder.full.common.tracked import tracked_but_ignored

MAX_COMPLETIONS = 50
FRESH_SECONDS = 10  # how long one listing of the project is reused
MENTION = re.compile(r"(?<!\S)@(\S*)$")  # an @ that starts the last word


class PrivateHistory(FileHistory):
    """Prompts can hold secrets, so only their owner may read the file."""

    def store_string(self, string: str) -> None:
        from minicoder.full.common.redact import provider_keys, redact

        # A full disk must not stop the prompt from being sent.
        with suppress(OSError), open(self.filename, "ab", opener=private):
            super().store_string(redact(string, provider_keys()))


def best(paths: list[str], typed: str) -> list[str]:
    """The paths that hold `typed`: first those where it starts a name, and of those the shortest."""
    typed = typed.lower()

    def rank(path: str) -> tuple[bool, int, str]:
        starts_a_name = f"/{typed}" in f"/{path.lower()}"
        return not starts_a_name, len(path), path

    found = [path for path in paths if typed in path.lower()]
    return heapq.nsmallest(MAX_COMPLETIONS, found, key=rank)


def folders_of(paths: list[str]) -> set[str]:
    return {path.rpartition("/")[0] + "/" for path in paths if "/" in path}


class Suggestions(Completer):
    def __init__(self, root: Path, commands: Callable[[], Mapping[str, str]]) -> None:
        self.root = root
        self.commands = commands
        self.paths: list[str] = []
        self.stale_at = 0.0

    async def files(self) -> list[str]:
        if time.monotonic() >= self.stale_at:
            with suppress(OSError, ValueError):  # no completion is better than an error in mid-word
                listing = await ripgrep(["--files"], self.root)
                names = set(listing.split("\0")[:-1]) | await tracked_but_ignored(self.root, self.root)
                self.paths = [name.removeprefix("./") for name in sorted(names)]
                self.paths += folders_of(self.paths)
            self.stale_at = time.monotonic() + FRESH_SECONDS
        return self.paths

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterator[Completion]:
        typed = document.text_before_cursor
        if typed.startswith("/"):
            for name, summary in sorted(self.commands().items()):
                if f":{typed[1:]}" in f":{name}":  # `commit` also finds `git:commit`
                    yield Completion(f"/{name}", -len(typed), display_meta=summary)

    async def get_completions_async(
        self, document: Document, complete_event: CompleteEvent
    ) -> AsyncGenerator[Completion, None]:
        for command in self.get_completions(document, complete_event):
            yield command
        mention = MENTION.search(document.current_line_before_cursor)
        if not mention:
            return
        for path in await asyncio.to_thread(best, await self.files(), mention[1]):
            written = f'"{path}"' if " " in path else path
            yield Completion(f"@{written} ", -len(mention[0]), display=path)
