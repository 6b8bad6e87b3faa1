"""Run a whole agent through a scene, in a check, to see what it does."""

import io
import os
import runpy
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

from course.exercises.task import Broken, Scene
from mock_model.backend import Json, as_blocks
from mock_model.mock import Mock
from mock_model.script import script


def mock_for(scene: Scene) -> Mock:
    mock = Mock(window=scene.window, pace=scene.pace, faults=list(scene.faults))
    if scene.replies:
        mock.think = script(*scene.replies)
    return mock


def results_in(request: Json) -> list[str]:
    """The result of each call in the conversation, in the order of the calls."""
    blocks = [block for each in request["messages"] for block in as_blocks(each["content"])]
    texts = {}
    for block in blocks:
        if block["type"] == "tool_result":
            texts[block["tool_use_id"]] = "\n".join(part["text"] for part in as_blocks(block["content"]))
    return [texts[block["id"]] for block in blocks if block["type"] == "tool_use"]


def quoting(words: str) -> Callable[[Json], str]:
    """A scripted reply that stays true once the agent is mended: `{2}` is the third call's result."""
    return lambda request: words.format(*results_in(request))


@dataclass(frozen=True)
class Seen:
    requests: list[Json]
    usage: list[Json]  # the tokens of each
    printed: str

    def results(self) -> list[str]:
        return results_in(self.requests[-1])


def play(scene: Scene) -> Seen:
    """Run the main.py that is under check, in this process, with the current folder as its project."""
    from mock_model.server import serve

    for name, content in scene.files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(content, "utf-8", newline="\n")
    keyboard, screen = io.StringIO(f"{scene.answer or ''}\n" * 100), Screen()
    with serve(mock_for(scene)) as server, patch("sys.stdin", keyboard), redirect_stdout(screen):
        variables = {
            "ANTHROPIC_BASE_URL": server.url,
            "ANTHROPIC_API_KEY": "none",
            "NO_PROXY": "127.0.0.1",
            "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")]),
        }
        for prompt in scene.prompts:
            with patch.dict(os.environ, variables), patch("sys.argv", ["main.py", prompt, *scene.options]):
                launch()
    requests = [each.request for each in server.exchanges]
    return Seen(requests, [each.usage for each in server.exchanges], screen.getvalue())


def launch() -> None:
    try:
        runpy.run_module("main", run_name="__main__")
    except SystemExit as ending:
        if ending.code:
            raise Broken(f"The agent gave up before the end of its task: {ending.code}") from None


class Screen(io.StringIO):
    """Keeps what the agent prints, and passes it on for the checker to show after a failure."""

    encoding = "utf-8"

    def __init__(self) -> None:
        super().__init__()
        self.onward = sys.stdout

    def write(self, words: str) -> int:
        self.onward.write(words)
        return super().write(words)
