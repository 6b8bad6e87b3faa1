"""The benchmarks run, at a tiny size, and refuse a figure whose output never came. No time is judged."""

import json
import sys

import pytest

from benchmarks import aims, cli, gains, growth, peers, race, results, tools
from benchmarks.figures import Effort, Unproven
from benchmarks.launch import FLOOR, HEADLESS, finish_ms, scratch
from mock_model.script import call

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the benchmarks need a POSIX shell")
TINY = Effort(runs=1, scale=0.01)


@pytest.fixture
def work():
    with scratch() as folder:
        yield folder


@pytest.mark.parametrize("line", [HEADLESS, FLOOR], ids=["minicoder", "floor"])
def test_an_agent_runs_the_race(line, work):
    figures = race.turns(line, work, TINY)
    assert figures.keys() >= {"turn_ms", "late_turn_ms", "reused_pct"}
    assert 0 < figures["reused_pct"] < 100


def test_the_script_speaks_chat_completions(work):
    assert race.turns(race.ROUTES["Chat Completions"], work, TINY)["turn_ms"] > 0


def test_an_aim_is_judged_beside_the_best_peer_and_never_the_floor():
    rows = [
        {"agent": "minicoder", "start_ms": 300, "turn_ms": 2},
        {"agent": "floor", "start_ms": 1, "turn_ms": 1},
        {"agent": "one", "start_ms": 100, "turn_ms": 9},
        {"agent": "other", "start_ms": 900, "turn_ms": 4},
    ]
    judged = [(row["beside"], row["ratio"], row["met"]) for row in aims.standing(rows)]
    assert judged == [("one", 3, "no"), ("other", 0.5, "yes")]


def test_a_reply_is_followed_to_the_screen(work):
    assert list(growth.render(work, 200)) == ["Show a reply in a terminal"]


def test_an_agent_that_gives_up_gets_no_figure():
    with pytest.raises(Unproven, match=r"idle failed at start.*no thanks"):
        race.measure(TINY, {"idle": "echo no thanks"})


def test_a_tool_that_fails_gets_no_figure(work):
    with pytest.raises(Unproven, match="does not exist"):
        tools.calls_ms(work, [(call("Read", file_path="absent.txt"), "its contents")])


@pytest.mark.parametrize("line", ["echo wrong", "echo right; exit 3"])
def test_a_command_must_succeed_and_show_it(line, work):
    with pytest.raises(Unproven):
        finish_ms(line, work, "right")


def test_reuse_counts_only_a_shared_start():
    assert [race.repeated("abcd", other) for other in ("abcdef", "abxd", "xbcd", "ab")] == [4, 2, 0, 2]
    assert race.reused_pct(["aa", "aabb", "xabb"]) == 20


def test_no_feature_breaks_the_prefix():
    assert [row["broken prefixes"] for row in gains.reuse(TINY)] == [0, 0, 0, 0]


def test_saving_a_group_keeps_the_others(tmp_path):
    path = tmp_path / "results.json"
    for group, ms in (("one", 1.0), ("two", 2.0), ("one", 1234.5678)):
        results.save(group, [{"what": "a | b", "ms": ms}], path)
    assert list(json.loads(path.read_text())["groups"]) == ["one", "two"]
    assert results.markdown("one", path).splitlines()[:3] == [
        "| what   |    ms |",
        "| ------ | ----: |",
        r"| a \| b | 1,235 |",
    ]
    with pytest.raises(ValueError, match="bench three --save"):
        results.markdown("three", path)


def test_a_failed_group_is_not_saved_and_the_next_still_runs(monkeypatch, capsys):
    def broken(effort):
        yield {"ms": 1}
        raise Unproven("Nothing came back.")

    saved = []
    monkeypatch.setattr(cli, "GROUPS", {"bad": (broken, ""), "good": (lambda _: [{"ms": 7}], "")})
    monkeypatch.setattr(results, "save", lambda *group: saved.append(group))
    assert cli.main(["--save"]) == 1
    assert saved == [("good", [{"ms": 7}])]
    assert "No figures for bad. Nothing came back." in capsys.readouterr().err


def test_groups_that_download_run_only_when_named():
    assert set(cli.GROUPS) - set(cli.parse([]).groups) == {"recall", "install", "browser"}


def test_missing_peers_are_named(tmp_path):
    with pytest.raises(ValueError, match="claude-code"):
        peers.published(tmp_path)
