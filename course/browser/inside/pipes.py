"""Pipes between processes, and the page's keyboard and screen as files."""

import codecs
import io
from dataclasses import dataclass, field
from typing import Any

import host

from course.browser.inside.kernel import kernel


@dataclass
class Pipe:
    data: bytearray = field(default_factory=bytearray)
    writers: int = 0

    def is_ready(self) -> bool:
        return bool(self.data) or self.writers == 0

    def take(self, size: int | None = None) -> bytes:
        taken = bytes(self.data[:size])
        del self.data[:size]
        return taken


class Reader(io.RawIOBase):
    def __init__(self, pipe: Pipe) -> None:
        self.pipe = pipe

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        kernel.wait(self.pipe.is_ready)
        taken = self.pipe.take(len(buffer))
        buffer[: len(taken)] = taken
        return len(taken)

    def duplicate(self) -> "Reader":
        return type(self)(self.pipe)


class Writer(io.RawIOBase):
    def __init__(self, pipe: Pipe) -> None:
        self.pipe = pipe
        pipe.writers += 1

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self.pipe.data += data
        return len(data)

    def close(self) -> None:
        if not self.closed:
            self.pipe.writers -= 1
        super().close()

    def duplicate(self) -> "Writer":
        return Writer(self.pipe)


class Keyboard(Reader):
    def isatty(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if not self.pipe.is_ready():
            host.ask()
        return super().readinto(buffer)


class Screen(io.RawIOBase):
    def __init__(self) -> None:
        self.decoder = codecs.getincrementaldecoder("utf-8")("replace")

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        host.show(self.decoder.decode(bytes(data)))
        return len(data)

    def duplicate(self) -> "Screen":
        return Screen()
