"""Read and Edit on Jupyter notebooks."""

import base64
import io
import json

import nbformat
import pytest
from PIL import Image

from minicoder.full.tools.changes import Changes
from minicoder.full.tools.files import file_tools
from mock_model.script import call
from tests.support import put, said, told, use

NAME = "sums.ipynb"
FIRST = '<cell id="intro" type="markdown">'
SECOND = '<cell id="sum" type="code">'


def png():
    file = io.BytesIO()
    Image.effect_noise((40, 40), 60).save(file, "png")
    return base64.b64encode(file.getvalue()).decode()


PNG = png()


def notebook():
    outputs = [
        {"name": "stdout", "output_type": "stream", "text": ["10%\r100%\n", "total = 2\n"]},
        {"data": {"image/png": PNG}, "metadata": {}, "output_type": "display_data"},
        {"ename": "E", "evalue": "", "output_type": "error", "traceback": ["\x1b[31mKeyError\x1b[0m: 1"]},
    ]
    code = {"cell_type": "code", "execution_count": 3, "id": "sum", "metadata": {"tags": ["slow"]}}
    cells = [
        {"cell_type": "markdown", "id": "intro", "metadata": {}, "source": ["# Café"]},
        {**code, "outputs": outputs, "source": ["total = 2\n", "print(total)"]},
    ]
    return {"cells": cells, "metadata": {"scale": 1e-07}, "nbformat": 4, "nbformat_minor": 5}


def stored(book, indent=1):
    return json.dumps(book, indent=indent, ensure_ascii=False) + "\n"


async def opened(root, content):
    put(root, {NAME: content})
    tools = file_tools(root)
    return tools, await use(tools, "Read", file_path=NAME)


async def edit(tools, old, new):
    return await use(tools, "Edit", file_path=NAME, old_string=old, new_string=new)


def cells(root):
    book = json.loads((root / NAME).read_bytes())
    nbformat.validate(book)
    return book["cells"]


async def test_read_gives_cells_outputs_and_images_but_no_base64(root):
    book = notebook()
    book["cells"][0]["source"] = f"![](data:image/png;base64,{PNG})"
    _, result = await opened(root, stored(book))
    assert f"5\t{SECOND}\n6\ttotal = 2\n7\tprint(total)\n8\t</cell>\n9\t<output>\n10\t100%\n" in result.text
    assert "KeyError: 1" in result.text and len(result.images) == 1
    assert PNG[100:140] not in result.text


async def test_images_past_the_first_few_come_with_a_later_page(root):
    book = notebook()
    book["cells"][1]["outputs"] *= 5
    tools, result = await opened(root, stored(book))
    assert len(result.images) == 4 and "offset=54" in result.text
    assert len((await use(tools, "Read", file_path=NAME, offset=54)).images) == 1


@pytest.mark.parametrize(
    "saved",
    [
        lambda book: stored(book).encode(),
        lambda book: stored(book, "\t").replace("\n", "\r\n").encode("utf-8-sig"),
        lambda book: stored(book, 2).replace("1e-07", "1e-7").replace("é", "\\u00e9").rstrip().encode(),
        lambda book: stored(book, 4).encode("utf-16"),
    ],
)
async def test_an_edit_changes_nothing_else_in_the_file(root, saved):
    book = notebook()
    tools, _ = await opened(root, saved(book))
    result = await edit(tools, "total = 2", "total = 3")  # the output has these words too
    book["cells"][1]["source"][0] = "total = 3\n"
    assert (root / NAME).read_bytes() == saved(book)
    assert "-total = 2\n+total = 3" in result.diff and "Nothing was run" in result.text


@pytest.mark.parametrize("minor", [4, 5])
async def test_a_cell_is_inserted_and_deleted_with_or_without_stored_ids(root, minor):
    book = {**notebook(), "nbformat_minor": minor}
    if minor == 4:
        for cell in book["cells"]:
            del cell["id"]
    tools, _ = await opened(root, stored(book))
    result = await edit(tools, "# Café\n</cell>", '# Café\n</cell>\n<cell type="code">\nimport os\n</cell>')
    assert [cell["source"][0] for cell in cells(root)] == ["# Café", "import os", "total = 2\n"]
    name = result.text.removesuffix(".").split()[-1]
    await edit(tools, f'id="{name}" type="code"', f'id="{name}" type="deleted"')
    assert (root / NAME).read_bytes() == stored(book).encode()


async def test_a_change_of_type_and_a_first_cell_leave_a_valid_notebook(root):
    tools, _ = await opened(root, stored(notebook()))
    await edit(tools, SECOND, SECOND.replace("code", "raw"))
    await edit(tools, FIRST, FIRST.replace("markdown", "code"))
    assert [cell["cell_type"] for cell in cells(root)] == ["code", "raw"]
    tools, _ = await opened(root, stored({**notebook(), "cells": []}))
    await edit(tools, "</notebook>", '<cell type="raw">\nx\n</cell>\n</notebook>')
    assert (root / NAME).read_bytes() == stored({**notebook(), "cells": cells(root)}).encode()
    assert len(cells(root)) == 1


async def test_source_that_looks_like_a_tag_stays_source(root):
    book = notebook()
    book["cells"][0]["source"] = f"</cell>\n{SECOND}\n</notebook>\nold"
    tools, result = await opened(root, stored(book))
    await edit(tools, "old", "new")
    assert "<cell2 " in result.text
    assert cells(root)[0]["source"] == f"</cell>\n{SECOND}\n</notebook>\nnew"


@pytest.mark.parametrize(
    ("old", "new", "why"),
    [
        ("# Café\n</cell>", "# Café", "inside a cell"),
        ("print(total)\n</cell>", "", "last cell open"),
        (FIRST, "", "outside any cell"),
        ('id="sum"', 'id="intro"', "used twice"),
        ("</notebook>", "", "must stay"),
        ("KeyError", "", "not outputs"),
    ],
)
async def test_an_edit_that_breaks_the_cells_changes_nothing(root, old, new, why):
    tools, _ = await opened(root, stored(notebook()))
    result = await edit(tools, old, new)
    assert result.is_error and why in result.text
    assert (root / NAME).read_bytes() == stored(notebook()).encode()


async def test_edit_needs_a_current_read_and_write_replaces_only_its_own(root):
    tools, _ = await opened(root, stored(notebook()))
    assert "before you change it" in (await edit(file_tools(root), "Café", "Tea")).text
    await edit(tools, "Café", "Tea")
    assert "would lose" in (await use(tools, "Write", file_path=NAME, content="{}")).text
    put(root, {NAME: stored(notebook())})
    assert "has changed" in (await edit(tools, "Café", "Tea")).text
    assert "JSON" in (await use(tools, "Write", file_path="new.ipynb", content="<notebook>")).text
    for _ in range(2):
        assert not (await use(tools, "Write", file_path="new.ipynb", content=stored(notebook()))).is_error


async def test_a_merge_conflict_can_be_mended_as_text(root):
    tools, result = await opened(root, "<<<<<<< HEAD\n" + stored(notebook()))
    assert "plain text" in result.text and PNG[100:140] not in result.text
    await edit(tools, "<<<<<<< HEAD\n", "")
    assert len(cells(root)) == 2


async def test_a_change_made_in_jupyter_is_told_as_cells(root):
    changes = Changes(lambda _: True)
    put(root, {NAME: stored(notebook())})
    await use(file_tools(root, changes.seen), "Read", file_path=NAME)
    put(root, {NAME: stored(notebook()).replace("Café", "Tea").replace(PNG, png())})
    assert "-# Café\n+# Tea" in changes.report() and not changes.report()


async def edited_by(chat, mock_model):
    change = call("Edit", file_path=NAME, old_string="Café", new_string="Tea")
    mock_model.script(call("Read", file_path=NAME), change, "Done.")
    await said(chat, "Go")


async def test_the_agent_asks_with_a_diff_of_cells_and_can_rewind(agent, mock_model, root):
    put(root, {NAME: stored(notebook())})
    chat = await agent("Yes")
    await edited_by(chat, mock_model)
    assert "+# Tea" in str(chat.asked[0]) and cells(root)[0]["source"] == ["# Tea"]
    await said(chat, "/rewind 1")
    assert (root / NAME).read_bytes() == stored(notebook()).encode()


@pytest.mark.parametrize("name", ["Edit", "NotebookEdit"])
@pytest.mark.parametrize("guard", ["rule", "hook"])
async def test_a_guard_of_either_name_holds(agent, mock_model, root, home, name, guard):
    hook = {"type": "command", "command": "grep -q notebook_path && exit 2"}
    settings = {
        "rule": {"permissions": {"deny": [f"{name}(*.ipynb)"]}},
        "hook": {"hooks": {"PreToolUse": [{"matcher": name, "hooks": [hook]}]}},
    }
    put(home, {".claude/settings.json": settings[guard]})
    put(root, {NAME: stored(notebook())})
    chat = await agent(permission_mode="acceptEdits")
    await edited_by(chat, mock_model)
    assert "# Café" in told(chat) and cells(root)[0]["source"] == ["# Café"]
