"""A start loads only what the first request needs. docs/performance.md has what that costs."""

import os
import subprocess
import sys

from course.chapters import PACKAGE

LIBRARIES = """anthropic openai boto3 mcp acp genai_prices rich prompt_toolkit yaml jsonschema tree_sitter PIL
pypdfium2 bs4 ddgs numpy starlette uvicorn filelock.asyncio"""
OUR_OWN = """mock_model minicoder.driven minicoder.streaming minicoder.full.agents.team
minicoder.full.app.changed_files minicoder.full.providers.chat_completions minicoder.full.providers.responses
minicoder.full.providers.clouds minicoder.full.mcp.sdk minicoder.full.web.download"""
ANSWER_AND_LIST = "import sys; from minicoder.cli import main; main(); print(*sys.modules)"


def test_one_answer_loads_nothing_that_it_does_not_use(root, mock_model):
    mock_model.script("Done.")
    done = subprocess.run(
        [sys.executable, "-c", ANSWER_AND_LIST, "-p", "Hello"],
        cwd=root,
        env={**os.environ, "PYTHONPATH": str(PACKAGE.parent)},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    answer, *loaded = done.stdout.split()
    assert answer == "Done.", done.stderr
    assert {*LIBRARIES.split(), *OUR_OWN.split()} & set(loaded) == set()
