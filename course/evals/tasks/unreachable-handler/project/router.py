import handlers
from aliases import ALIASES

COMMANDS = ("list", "show", "purge", "archive", "sync")


def dispatch(word):
    word = ALIASES.get(word, word)
    if word not in COMMANDS:
        return handlers.on_unknown()
    return getattr(handlers, f"on_{word}")()
