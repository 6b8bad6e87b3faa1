"""Find or make a conversation's transcript, and open the conversation on it."""

import shutil
from pathlib import Path

from minicoder.full.app.agent_setup import brief, with_role
from minicoder.full.app.conversation import Conversation
from minicoder.full.app.git_state import git_layer
from minicoder.full.app.project import Project
from minicoder.full.app.resuming import SUFFIX
from minicoder.full.common.redact import redact
from minicoder.full.common.transcript import Transcript, choose, new_path


def open_conversation(
    project: Project, resume: str | None = None, *, fork: bool = False, new_id: str | None = None
) -> Conversation:
    """A new one for None, the latest for "", or else the one whose id starts with `resume`."""
    options = project.options
    if resume is None:
        path = new_path(project.root, new_id)
    elif fork:
        path = copy_of(choose(project.root, resume), new_path(project.root, new_id))
    elif new_id is not None:
        raise ValueError("A resumed conversation keeps its id. For --session-id, add --fork-session.")
    else:
        path = choose(project.root, resume)
    instructions, system = brief(project, project.policy, options.append_system_prompt)
    if options.system_prompt is not None:
        system = with_role(system, redact(options.system_prompt, project.keys))
    if resume is None:  # any other keeps the system prompt that it began with
        system += git_layer(project)
    transcript = Transcript(path, project.models.name, system, project.tell)
    for wanted in (options.system_prompt or "", options.append_system_prompt):
        if redact(wanted.strip(), project.keys) not in transcript.system:
            project.warn("A resumed conversation keeps its system prompt, so the one given now is not used.")
    try:
        return Conversation(project, transcript, instructions, system)
    except ValueError:  # its guards cannot be restored; once that is mended, it must not be locked
        transcript.close()
        raise


def copy_of(transcript: Path, to: Path) -> Path:
    checkpoints = transcript.with_suffix(".rewind")
    if checkpoints.is_dir():
        shutil.copytree(checkpoints, to.with_suffix(".rewind"))
    for suffix in (SUFFIX, ".guards"):
        if transcript.with_suffix(suffix).exists():
            shutil.copy(transcript.with_suffix(suffix), to.with_suffix(suffix))
    return Path(shutil.copy(transcript, to))
