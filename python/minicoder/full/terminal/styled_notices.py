"""Notices that the screen draws in a way of their own. Anywhere else, their text says it all."""

from dataclasses import dataclass

from minicoder.events import Notice


@dataclass(frozen=True)
class EarlierPrompt(Notice):
    """From a conversation that has been resumed. The text is "> " and the prompt."""


@dataclass(frozen=True)
class FileDiff(Notice):
    """The text is a line that names the file, and then its diff."""
