"""Run an agent through a scene in the sample project, and keep the trace."""

import tempfile
from pathlib import Path

from course.demo import Demo, Run
from course.exercises.scenes import mock_for
from course.exercises.task import Scene
from course.stage import Live, perform
from course.trace import show_trace


def record(scene: Scene, main: Path, trace: str) -> int:
    """Returns the agent's exit code."""
    options = (scene.options,) if scene.options else ()
    runs = tuple(Run(prompt, options, scene.answer, tuple(scene.faults)) for prompt in scene.prompts)
    demo = Demo(runs, lambda outcome: {}, scene.files, scene.pace, scene.window)
    scripted = Live(mock_for(scene), "claude-sonnet-5-6") if scene.replies else None
    with tempfile.TemporaryDirectory(prefix="minicoder-", ignore_cleanup_errors=True) as scratch:
        outcome = perform(main.resolve(), demo, Path(scratch), scripted)
        show_trace(outcome, trace)
    return outcome.codes[-1]
