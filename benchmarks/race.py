"""Any agent's own overhead, side by side with others, against a model that answers at once.

start_ms      from launch to the first request
first_kb      that request's size
turn_ms       from the end of a reply to the next request, with a 2 kB file read in between: turns 1 to 20
late_turn_ms  the same, in the last 20 of 200 turns
reused_pct    how much of all those requests is an exact repeat of the start of the one before
rss_mb        the peak resident memory of all its processes, after those turns
shell_ms      like turn_ms, with an `echo` in place of the read
overlap_ms    the wait after a 2-second reply that opens with three `sleep 1` calls
"""

import json
import sys
from bisect import bisect
from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from statistics import median

from benchmarks.figures import Effort, Row, Unproven
from benchmarks.launch import FLOOR, HEADLESS, play, scratch
from benchmarks.scripted import Scripted, say
from mock_model.backend import Json
from mock_model.script import call

TURNS, SAMPLE = 200, 20
OURS = {"minicoder": HEADLESS, "floor": FLOOR}
ROUTES = {
    "Messages, with a plain key": HEADLESS,
    "Responses": f'{HEADLESS} --protocol responses --base-url "$URL" --model gpt-6.2-sol',
    "Chat Completions": f'{HEADLESS} --protocol chat --base-url "$URL" --model local',
}
READERS = {"read", "read_file"}, ("file_path", "path")
SHELLS = {"bash", "shell", "run_shell", "shell_command", "exec_command"}, ("command", "cmd")
Figures = dict[str, float]
Heat = Callable[[str, Path, Effort], Figures]  # an agent's command line, and a folder to run it in


def offered(request: Json, names: set[str], parameters: Sequence[str]) -> tuple[str, str, Json] | None:
    """Agents name their tools differently. Gives this one's name, its parameter and that one's schema."""
    for listed in request["tools"]:
        tool = listed.get("function", listed)
        schemas = (tool.get("input_schema") or tool.get("parameters") or {}).get("properties", {})
        for parameter in parameters:
            if tool.get("name", "").lower() in names and parameter in schemas:
                return tool["name"], parameter, schemas[parameter]
    return None


def running(request: Json, command: str) -> Json:
    found = offered(request, *SHELLS)
    if not found:
        return say("There is no shell tool that I know.")  # which ends the run early, and so fails it
    name, parameter, schema = found
    if schema.get("type") == "array":
        return call(name, **{parameter: ["bash", "-c", command]})
    return call(name, **{parameter: command})


def reading(request: Json, path: Path) -> Json:
    found = offered(request, *READERS)
    if not found:
        return running(request, f"cat '{path}'")
    name, parameter, _ = found
    return call(name, **{parameter: str(path)})


def write_notes(work: Path, count: int) -> list[Path]:
    paths = [work / f"note{number}.txt" for number in range(count)]
    for number, path in enumerate(paths):
        path.write_text(f"proof-{number}-read\n" + f"note {number:03} has these same words on a row\n" * 52)
    return paths


def as_cached(raw: bytes) -> str:
    """A request in the order that a provider caches it. Cache markers may move, so they are left out."""
    request = json.loads(raw, object_hook=lambda part: {k: part[k] for k in part if k != "cache_control"})
    head = [request.get(key) for key in ("tools", "system", "instructions")]
    return json.dumps(head + (request.get("messages") or request["input"])).removesuffix("]")


def repeated(first: str, second: str) -> int:
    """The length of the start that they share."""
    return bisect(range(len(first)), False, key=lambda at: not second.startswith(first[: at + 1]))


def reused_pct(texts: Sequence[str]) -> float:
    return 100 * sum(repeated(*pair) for pair in pairwise(texts)) / sum(map(len, texts))


def start(line: str, work: Path, effort: Effort) -> Figures:
    model = Scripted(lambda request, turn: None)
    played = play(line, work, model, "Read through the notes.")
    return {"start_ms": played.start_ms, "first_kb": len(model.visits[0].raw) / 1000}


def turns(line: str, work: Path, effort: Effort) -> Figures:
    count = effort.size(TURNS)
    notes = write_notes(work, count)

    def script(request: Json, turn: int) -> list[Json] | None:
        if turn == count:
            return None
        return [reading(request, notes[turn]), say("Reading.")]

    model = Scripted(script)
    played = play(line, work, model, f"proof-{count - 1}-read")
    figures = {
        "turn_ms": median(model.gaps_ms()[:SAMPLE]),
        "late_turn_ms": median(model.gaps_ms()[-SAMPLE:]),
        "reused_pct": reused_pct([as_cached(visit.raw) for visit in model.visits]),
    }
    if played.peak_mb:
        figures["rss_mb"] = played.peak_mb
    return figures


def shell(line: str, work: Path, effort: Effort) -> Figures:
    def script(request: Json, turn: int) -> list[Json] | None:  # only a shell closes up these spaces
        return [running(request, f"echo ran   {turn}   times"), say("Running.")] if turn < SAMPLE else None

    model = Scripted(script)
    play(line, work, model, f"ran {SAMPLE - 1} times")
    return {"shell_ms": median(model.gaps_ms())}


def sleep_thrice(line: str, work: Path, seconds: float, before: float, after: float) -> Scripted:
    def script(request: Json, turn: int) -> list[Json] | None:
        calls = [running(request, f"sleep {seconds:g} && echo woke   {number}") for number in range(3)]
        return None if turn else [*calls, say("Waiting.")]

    model = Scripted(script, before=before, after=after)
    play(line, work, model, "woke 0", "woke 1", "woke 2")
    return model


def overlap(line: str, work: Path, effort: Effort) -> Figures:
    model = sleep_thrice(line, work, effort.scale, before=0, after=2 * effort.scale)
    return {"overlap_ms": model.gaps_ms()[0]}


def measure(effort: Effort, agents: Mapping[str, str] = OURS) -> list[Row]:
    found = medians(effort, agents, [start, turns, shell, overlap])
    return [{"agent": name, **figures} for name, figures in found.items()]


def routes(effort: Effort) -> list[Row]:
    rows: list[Row] = []
    for name, figures in medians(effort, ROUTES, [start, turns]).items():
        del figures["first_kb"], figures["reused_pct"]  # the protocol hardly changes these
        rows.append({"protocol": name, **figures})
    return rows


def medians(effort: Effort, agents: Mapping[str, str], heats: Sequence[Heat]) -> dict[str, Figures]:
    samples: dict[str, dict[str, list[float]]] = {name: {} for name in agents}
    for heat in heats:
        for name, line in [*agents.items()] * effort.runs:  # in rotation, so that noise falls on all alike
            with scratch() as work:
                try:
                    figures = heat(line, work, effort)
                except Unproven as error:
                    raise Unproven(f"{name} failed at {heat.__name__}. {error}") from None
            for figure, value in figures.items():
                samples[name].setdefault(figure, []).append(value)
    found = {}
    for name, taken in samples.items():
        found[name] = {figure: median(values) for figure, values in taken.items()}
    return found


if __name__ == "__main__":  # peers.py starts this where there is no network
    runs, scale, lines = json.load(sys.stdin)
    try:
        print(json.dumps(measure(Effort(runs, scale), lines)))
    except Unproven as failure:
        sys.exit(str(failure))
