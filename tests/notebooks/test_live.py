"""`LIVE = True` and `--live --trace`, through the gateway. The "real" provider is a mock on loopback."""

import json
import os
import sys

import pytest

from course.chapters import ROOT, chapter
from course.notebooks import build
from course.viewer.page import run_in

ASK = """
with lab.fresh(quiet=True) as project:
    session = main.Harness(lab.options(), []).main_session()
    await main.show(session.send([text({prompt!r})]), Printer())
print("Made:", sorted(path.name for path in project.glob("*.txt")))
"""


def live_cells(number):
    cells = [cell.source for cell in build(chapter(number)).cells if cell.cell_type == "code"]
    return [cell.replace("\nLIVE = False\n", "\nLIVE = True\n") for cell in cells]


def test_a_synchronous_chapter_goes_live_asks_first_and_stops_at_its_cap(kernel, provider):
    setup, _, take_away, hello = live_cells(2)
    opened = kernel.run(setup.replace("version=2", "version=2, max_requests=12"))
    assert "The model is far-away" in opened.printed
    assert "At most 12 requests" in opened.printed
    assert "the tools are 9" in kernel.run(hello).printed

    output = kernel.attempt(take_away, typed="y")
    assert output.questions == output.printed.count("Allow? [y/n]") > 0
    assert output.error.startswith("Stopped: this notebook has sent its 12 live requests. Run the first cell")
    assert len(provider.exchanges) == 12
    assert {(each.protocol, each.body["model"]) for each in provider.exchanges} == {("chat", "far-away")}
    assert "provider-key" not in kernel.run("import os; print(dict(os.environ))").printed


def test_a_later_chapter_asks_before_every_change_and_outlasts_a_busy_provider(kernel, provider):
    setup, *_, miss = live_cells(8)
    kernel.run(setup)
    provider.mock.faults = ["529"]
    output = kernel.run(miss)
    assert "[retrying" in output.printed
    assert "was sent: False" in output.printed

    everything = 'Create a.txt with "a". Run `ls`. Remember that I prefer tabs.'
    declined = kernel.run(ASK.format(prompt=everything), typed="n").printed
    assert all(f"Allow {name}?" in declined for name in ("Write", "Bash", "Memory"))
    assert "Made: []" in declined
    assert "Made: ['a.txt']" in kernel.run(ASK.format(prompt='Create a.txt with "a"'), typed="y").printed


def test_a_run_that_the_cap_or_the_provider_ends_gives_no_result(kernel, provider, monkeypatch):
    """Or the notebook would report that a hook had kept the test file intact."""
    setup, endings, *_ = live_cells(10)
    kernel.run(setup.replace("version=2", "version=2, max_requests=2"))
    with monkeypatch.context() as patched:
        patched.setattr(provider.mock, "window", 10)
        refused = kernel.attempt(endings)
    assert refused.error.startswith("The live model gave no reply: ")
    assert "maximum context length" in refused.error

    capped = kernel.attempt(endings)
    assert "has sent its 2 live requests" in capped.error
    assert "the test file is" not in refused.printed + capped.printed
    assert len(provider.exchanges) == 2


@pytest.mark.parametrize(("number", "protocol"), [(1, "messages"), (4, "responses"), (11, "chat")])
def test_a_live_run_can_be_traced(number, protocol, mock_model, tmp_path, quick_starts):
    key, page = "dummy-provider-key-0123456789", tmp_path / "run.html"
    env = {
        name: value for name, value in os.environ.items() if not name.startswith(("ANTHROPIC_", "OPENAI_"))
    }
    env["MINICODER_API_KEY"] = key
    env["MINICODER_BASE_URL"] = mock_model.url if protocol == "messages" else f"{mock_model.url}/v1"
    command = [sys.executable, ROOT / "run.py", str(number), f"Read README.md. My key is {key}"]
    command += ["--live", "--model", "claude-sonnet-5-6", "--protocol", protocol, "--trace", page]
    done = quick_starts.run(command, cwd=tmp_path, env=env, input="", capture_output=True, encoding="utf-8")

    assert done.returncode == 0, done.stdout + done.stderr
    assert [each.protocol for each in mock_model.exchanges] == [protocol, protocol]
    for words in ("Request 2", "tool_use #", "tool_result #", "= end_turn", "Timeline", f"Wrote {page}"):
        assert words in done.stdout
    html = page.read_text("utf-8")
    assert "Splits shared bills" in json.dumps(run_in(html))
    assert key not in html + json.dumps(run_in(html))
    assert not any(key.encode() in each.raw for each in mock_model.exchanges)
