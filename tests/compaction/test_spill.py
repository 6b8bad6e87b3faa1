import re
import sys
from pathlib import Path

from minicoder.full.compaction.spill import PagedSpill
from minicoder.full.tools.files import file_tools
from minicoder.full.tools.shell import bash_tool
from tests.support import use

COUNT = "python -c \"print(*range(20000), sep='\\n')\""


def tools_for(root, folder, window=8000):
    tools = [*file_tools(root), bash_tool(root, limit=2_000_000)]
    return [PagedSpill(folder, lambda: window).wrap(tool) for tool in tools]


def path_in(result):
    return Path(re.search(r"page through (.*) for them", result.text)[1])


async def test_a_long_result_leaves_its_head_its_tail_and_a_private_file(root):
    result = await use(tools_for(root, root / "spill"), "Bash", command=f"{COUNT}; exit 3")
    assert result.is_error and result.text.startswith("0\n1\n") and result.text.endswith("19999\nExit code 3")
    assert len(result.text) < 4000
    assert path_in(result).read_text().split()[:20000] == list(map(str, range(20000)))
    if sys.platform != "win32":
        assert path_in(result).stat().st_mode & 0o077 == (root / "spill").stat().st_mode & 0o077 == 0


async def test_a_result_that_fits_is_left_alone(root):
    result = await use(tools_for(root, root / "spill", 200_000), "Bash", command="seq 2000")
    assert result.text.split() == [str(n) for n in range(1, 2001)] and not (root / "spill").exists()


async def test_reading_a_spill_file_makes_no_other(root):
    tools = tools_for(root, root / "spill")
    path = path_in(await use(tools, "Bash", command=COUNT))
    page = await use(tools, "Read", file_path=str(path), offset=10_001)
    assert page.text.startswith("10001\t10000\n") and "smaller part" in page.text and len(page.text) < 4100
    await use(tools, "Bash", command=f'cat "{path}"')
    assert list(path.parent.iterdir()) == [path]


async def test_endless_output_makes_a_capped_file(root):
    result = await use(tools_for(root, root / "spill"), "Bash", command="yes | head -c 20000000")
    assert 2_000_000 <= path_in(result).stat().st_size < 2_000_100


async def test_a_disk_that_refuses_does_not_turn_success_into_failure(root):
    (root / "spill").write_text("in the way")
    result = await use(tools_for(root, root / "spill"), "Bash", command=COUNT)
    assert not result.is_error and "could not be saved" in result.text and result.text.endswith("19999\n")
