"""What a typed line brings with it."""

import pytest

from tests.support import put, said, told


async def test_a_mention_can_start_at_home(agent, mock_model, home):
    put(home, {"n.txt": "Buy milk"})
    mock_model.script("done")
    chat = await agent("Yes")
    await said(chat, "See @~/n.txt")
    assert "Buy milk" in told(chat)


@pytest.mark.parametrize(
    ("prompt", "attached", "left_out"),
    [
        ("See @src/a.txt#L2-3.", ["row 2\n", "row 3\n"], ["row 1\n", "row 4\n"]),
        ("(@src/a.txt:50)", ["row 30\n", "row 70\n"], ["row 29\n", "row 71\n"]),
        ("@src/a.txt,@b.txt", ["row 99", "bee"], []),
        ("What is in @src/?", ["\nsrc/a.txt"], ["row"]),
        ("Look at '{root}/my shot.png'", ["an image of"], []),
        ("me@b.txt uses @pytest.fixture @.", [], ["mentions"]),
    ],
)
async def test_mentions(agent, mock_model, root, prompt, attached, left_out):
    from PIL import Image

    put(root, {"src/a.txt": "".join(f"row {n}\n" for n in range(1, 100)), "b.txt": "bee"})
    Image.new("RGB", (2, 2)).save(root / "my shot.png")
    mock_model.script("done")
    chat = await agent()
    await said(chat, prompt.format(root=root))
    assert all(each in told(chat) for each in attached) and not any(each in told(chat) for each in left_out)
    assert any(each.text.startswith("Attached") for each in chat.shown) == bool(attached)


async def test_a_mistyped_command_gets_a_suggestion(agent):
    assert "Did you mean /rewind?" in await said(await agent(), "/rewnd")
