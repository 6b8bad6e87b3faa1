"""One conversation's hooks: those in the settings, and a way to run each of the four kinds."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from pathlib import Path

from minicoder.assemble.project import Project
from minicoder.hooks.command import command_runner
from minicoder.hooks.config import Action, read_hooks
from minicoder.hooks.dispatch import Hooks, Runner
from minicoder.hooks.judges import agent_runner, prompt_runner
from minicoder.hooks.outcome import Outcome
from minicoder.hooks.webhook import post
from minicoder.messages import Json
from minicoder.question import Answer, Ask, Question, nobody
from minicoder.redact import redact


def load_hooks(
    project: Project, transcript: Path, investigate: Callable[[str, str], Awaitable[str]]
) -> Hooks:
    sections = [] if project.settings.disable_all_hooks else project.settings.hooks
    facts = {"session_id": transcript.stem, "transcript_path": str(transcript), "cwd": str(project.root)}
    runners = {
        "command": command_runner(project.root, project.shell),
        "prompt": prompt_runner(project.models.named("light")),
        "agent": agent_runner(investigate),
        "http": post,
    }
    return Hooks(
        configured=[hook for section, source in sections for hook in read_hooks(section, source)],
        runners={kind: discreet(runner, project.keys) for kind, runner in runners.items()},
        facts=lambda: {**facts, "permission_mode": project.policy.mode},
        matches=lambda rule, call, access: project.policy.matches(rule, call.name, call, access),
        warn=project.tell,
    )


def announcing(ask: Ask, hooks: Hooks) -> Ask:
    async def put(question: Question) -> Answer:
        await hooks.tell("Notification", notification_type="permission_prompt", message=question.title)
        return await ask(question)

    return ask if ask is nobody else put


def discreet(runner: Runner, keys: list[str]) -> Runner:
    """A hook gets no key, but it may well quote a file that holds one."""

    async def run(action: Action, payload: Json) -> Outcome:
        outcome = await runner(action, payload)
        return replace(
            outcome,
            block=redact(outcome.block, keys),
            stop=redact(outcome.stop, keys),
            context=redact(outcome.context, keys),
            message=redact(outcome.message, keys),
        )

    return run
