import re
from types import SimpleNamespace

import pytest

from minicoder import loop
from minicoder.events import Notice
from minicoder.full.common.index import Index
from minicoder.full.memory.notes import CheckedNotes
from minicoder.full.memory.recall import NoteFinder, by_keywords
from minicoder.full.search.embedders import Embedder
from minicoder.history import History
from minicoder.messages import text, text_of
from minicoder.recall import recalling
from tests.support import collect, only, scripted

TOPICS = ["car automobile vehicle", "dog puppy hound", "money cash payment", "heron"]


def meaning(words):
    """One direction for each topic. A text about none of them points its own way."""
    topics = [any(word in words.lower() for word in topic.split()) for topic in TOPICS]
    return [*topics, *(not any(topics) and len(words) == n for n in range(100))]


@pytest.fixture
def folders(home, root):
    return {
        "user": home / "notes",
        "project": home / "project" / "notes",
        "team": root / ".minicoder" / "memory",
    }


@pytest.fixture
def index(home):
    return Index(home / "cache" / "index.db")


@pytest.fixture
def write(folders):
    def write(name, content, scope="project"):
        path = folders[scope] / f"{name}.md"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def conversation(folders, index):
    """Starts a conversation. Its `say` returns what was added to the prompt, and the notices."""

    def start(window=200_000, rank=by_keywords):
        history, model = History(), scripted(*["Done."] * 20)
        agent = loop.Agent(model, "system", [])
        warnings, told = [], set()
        finder = NoteFinder(CheckedNotes(folders), index, rank, history, lambda: window, warnings.append)
        turn = recalling(lambda prompt: loop.run(agent, history, prompt), finder.find)

        async def say(words, *more):
            events = await collect(turn([text(words), *more]))
            added = text_of(model.requests[-1][-1]["content"][1 + len(more) :])
            names = re.findall(r'<note name="([^"]*)"', added)
            new = sorted(set(warnings) - told)  # as `Project.warn` says each thing once
            told.update(new)
            notices = new + [notice.text for notice in only(Notice, events)]
            return SimpleNamespace(added=added, names=names, notices=notices)

        say.history = history
        return say

    return start


@pytest.fixture
def stand_in():
    """Makes an embedder that knows a few synonyms, and lists what it was sent in `sent`."""

    def make(name="stand-in", sent=None, offset=0.0):
        async def embed(texts):
            if sent is not None:
                sent.extend(texts)
            return [[*meaning(each), offset] for each in texts]

        return Embedder(name, embed)

    return make
