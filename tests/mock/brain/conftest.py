"""A bare agent loop around the brain and the real tools, with no server between them."""

import asyncio
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from minicoder.full.tools.files import file_tools
from minicoder.full.tools.search import search_tools
from minicoder.full.tools.shell import bash_tool
from minicoder.tool import Call, Result
from mock_model.brain import think

MAX_TURNS = 3000
SAMPLE = Path(__file__).parents[3] / "course" / "sample"

CART = """\
FREE_FROM = 50


def subtotal(lines):
    return sum(price * count for price, count in lines)


def shipping(amount):
    return 0 if amount >= FREE_FROM else 5


def total(lines):
    return subtotal(lines) + shipping(subtotal(lines))
"""
CART_TESTS = """\
import unittest

from cart import shipping, subtotal


class CartTest(unittest.TestCase):
    def test_subtotal(self):
        self.assertEqual(subtotal([(4, 3), (1, 5)]), 17)

    def test_small_orders_pay(self):
        self.assertEqual(shipping(49), 5)

    def test_free_shipping(self):
        self.assertEqual(shipping(50), 0)
        self.assertEqual(shipping(80), 0)
"""


@dataclass
class Agent:
    root: Path
    system: str = ""
    messages: list = field(default_factory=list)
    specs: dict = field(default_factory=dict)
    stand_ins: dict = field(
        default_factory=dict
    )  # by tool name; one that returns None lets the real tool run
    replies: list = field(default_factory=list)

    def __post_init__(self):
        self.restart()
        self.specs = {name: tool.spec() for name, tool in self.tools.items()}

    def restart(self):
        """New tools, which have forgotten what was read."""
        tools = [*file_tools(self.root), *search_tools(self.root), bash_tool(self.root)]
        self.tools = {tool.name: tool for tool in tools}

    def offer(self, name, run, description="", required=(), /, **properties):
        properties = {
            key: {"type": kind} if isinstance(kind, str) else kind for key, kind in properties.items()
        }
        schema = {"type": "object", "properties": properties, "required": list(required)}
        self.specs[name] = {"name": name, "description": description, "input_schema": schema}
        self.stand_ins[name] = run

    def write(self, path, text):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_text(text, encoding="utf-8")

    def read(self, path):
        return (self.root / path).read_text(encoding="utf-8")

    def files(self):
        paths = [path.relative_to(self.root) for path in self.root.rglob("*") if path.is_file()]
        kept = [path for path in paths if not {".git", "__pycache__"} & set(path.parts)]
        return {path.as_posix(): self.read(path) for path in kept}

    def git(self, *arguments):
        done = subprocess.run(["git", *arguments], cwd=self.root, check=True, capture_output=True, text=True)
        return done.stdout

    @property
    def calls(self):
        return [(block["name"], block["input"]) for reply in self.replies for block in reply[1:]]

    def ask(self, prompt, turns=MAX_TURNS, between=lambda: None):
        """The final answer, or None if the turns ran out first."""
        self.messages.append({"role": "user", "content": prompt})
        for _ in range(turns):
            between()
            reply = think({"system": self.system, "tools": [*self.specs.values()], "messages": self.messages})
            assert reply[0]["text"].strip()
            for index, block in enumerate(reply[1:]):
                block["id"] = f"call_{len(self.replies)}_{index}"
            self.replies.append(reply)
            self.messages.append({"role": "assistant", "content": reply})
            if len(reply) == 1:
                return reply[0]["text"]
            self.messages.append({"role": "user", "content": [self.run(block) for block in reply[1:]]})
        return None

    def run(self, block):
        assert block["name"] in self.specs
        result = self.stand_ins.get(block["name"], lambda **_: None)(**block["input"])
        if result is None:
            result = asyncio.run(self.tools[block["name"]].attempt(Call("", block["name"], block["input"])))
        return (Result(result) if isinstance(result, str) else result).block(block["id"])


@pytest.fixture
def new_agent(monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    return Agent


@pytest.fixture
def agent(new_agent, tmp_path):
    """An agent in a small project whose tests pass."""
    agent = new_agent(tmp_path)
    agent.write("cart.py", CART)
    agent.write("test_cart.py", CART_TESTS)
    agent.write("notes.txt", "Buy milk\nThe launch is on Friday\n")
    agent.write("logs/a.log", "INFO started\nERROR disk full\n")
    agent.write("logs/b.log", "INFO stopped\n")
    return agent


@pytest.fixture
def sample(new_agent, tmp_path):
    """An agent in the course's sample project, which has one failing test."""
    root = shutil.copytree(SAMPLE, tmp_path / "sample", ignore=shutil.ignore_patterns("__pycache__"))
    agent = new_agent(root, (root / "AGENTS.md").read_text(encoding="utf-8"))
    agent.offer("Memory", lambda **_: "Done.", action="string", name="string", text="string", scope="string")
    return agent
