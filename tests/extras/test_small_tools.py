import base64
import io
import json
import random

import pytest
from PIL import Image

from minicoder.full.common import pictures
from minicoder.full.skills.invoke import Skill
from minicoder.full.tools import images
from minicoder.full.tools.ask import ask_tool
from minicoder.full.tools.files import file_tools
from minicoder.full.tools.todo import Todos
from minicoder.full.web.engines import search_tool
from minicoder.full.web.fetch import fetch_tool
from minicoder.history import History
from minicoder.loop import Agent, run
from minicoder.messages import reminder, text
from minicoder.question import Answer, nobody
from minicoder.tool import define
from tests.support import call, collect, scripted, use

PLAN = [
    {"content": "Read\nit", "status": "completed", "activeForm": "x"},
    {"content": "Fix", "status": "pending"},
]
SHOWN = "To-do list:\n[x] Read it\n[ ] Fix"


def test_the_specs_are_small_and_flat():
    tools = [Todos().tool(), ask_tool(nobody), fetch_tool(bool), search_tool(), define(Skill, None)]
    specs = json.dumps([tool.spec() for tool in tools], separators=(",", ":"))
    assert len(specs) < 2000
    assert "$ref" not in specs and '"title"' not in specs


async def test_todos_come_back_from_a_history_but_a_failed_call_does_not():
    todos, history = Todos(), History()
    model = scripted(call("TodoWrite", todos=PLAN), call("TodoWrite", todos=[{"content": "x"}]), "Done.")
    await collect(run(Agent(model, "", [todos.tool()]), history, [text("Go")]))
    (resumed := Todos()).restore(history.messages)
    assert resumed.text == todos.text == SHOWN


async def test_todos_come_back_from_carried_text_and_can_be_cleared():
    todos = Todos()
    todos.restore([{"role": "user", "content": [reminder(f"Summary.\n\n{SHOWN}")]}])
    assert todos.text == SHOWN
    assert "empty" in (await use([todos.tool()], "TodoWrite", todos=[])).text
    assert todos.text == ""


async def test_questions_take_both_kinds_of_option():
    asked, answers = [], iter([Answer(("A", "B")), Answer(text="neither")])

    async def ask(question):
        asked.append(question)
        return next(answers)

    first = {
        "question": "Which?",
        "options": [{"label": "A", "description": "fast"}, "B"],
        "multiSelect": True,
    }
    result = await use([ask_tool(ask)], "AskUserQuestion", questions=[first, {"question": "And?"}])
    assert (asked[0].options, asked[0].detail, asked[0].multiple) == (("A", "B"), "A: fast", True)
    assert result.text == "Which?\nThe user answered: A, B\nAnd?\nThe user answered: neither"
    assert "Nobody answered" in (await use([ask_tool(nobody)], "AskUserQuestion", questions=[first])).text


async def read(root, name="picture"):
    return await use([images.with_images(file_tools(root)[0])], "Read", file_path=name)


def sent(result):
    source = result.images[0]["source"]
    data = base64.b64decode(source["data"])
    picture = Image.open(io.BytesIO(data))
    assert source["media_type"] == picture.get_format_mimetype() and len(data) <= pictures.MAX_SENT_BYTES
    return picture


@pytest.mark.parametrize("kind", pictures.FORMATS)
async def test_images_are_known_by_content(root, kind):
    Image.new("RGB", (30, 20), "red").save(root / "picture", kind)
    picture = sent(await read(root))
    assert (picture.format, picture.size) == ("JPEG" if kind == "JPEG" else "PNG", (30, 20))


async def test_text_named_like_an_image_is_text(root):
    (root / "a.png").write_text("hello")
    assert (await read(root, "a.png")).text == "1\thello"


async def test_wide_heavy_animated_and_deep_images_are_made_to_fit(root, monkeypatch):
    Image.new("RGB", (9000, 90)).save(root / "picture", "PNG")
    assert sent(await read(root)).size == (2000, 20)
    Image.new("L", (9, 9)).save(
        root / "picture", "GIF", save_all=True, append_images=[Image.new("L", (9, 9), 99)]
    )
    assert not sent(await read(root)).is_animated
    Image.new("I;16", (9, 9), 128 * 256).save(root / "picture", "PNG")
    assert sent(await read(root)).getpixel((0, 0)) == (128, 128, 128)
    monkeypatch.setattr(pictures, "MAX_SENT_BYTES", 5000)
    Image.frombytes("RGB", (200, 200), random.Random(0).randbytes(120_000)).save(root / "picture", "PNG")
    assert sent(await read(root)).width < 200


@pytest.mark.parametrize("kind", pictures.FORMATS)
async def test_a_damaged_image_is_refused(root, kind):
    Image.frombytes("L", (90, 90), random.Random(0).randbytes(8100)).save(whole := io.BytesIO(), kind)
    (root / "picture").write_bytes(whole.getvalue()[:2000])
    result = await read(root)
    assert result.is_error and not result.images and "cannot be shown" in result.text
