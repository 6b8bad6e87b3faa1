"""One conversation's hooks: those in the settings, and a way to run each of the four kinds."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

from minicoder.full.app.project import Project
from minicoder.full.common.redact import redact
from minicoder.full.config.preferences import Preferences
from minicoder.full.hooks.callbacks import Callbacks
from minicoder.full.hooks.command import command_runner
from minicoder.full.hooks.dispatch import Hooks, Runner, cannot_run
from minicoder.full.hooks.judges import agent_runner, prompt_runner
from minicoder.full.hooks.outcome import Outcome
from minicoder.full.hooks.section import Action
from minicoder.full.hooks.webhook import post
from minicoder.messages import Json
from minicoder.question import Answer, Ask, Question, nobody


def load_hooks(
    project: Project, transcript: Path, investigate: Callable[[str, str], Awaitable[str]]
) -> Hooks:
    facts = {"session_id": transcript.stem, "transcript_path": str(transcript), "cwd": str(project.root)}
    runners = {
        "command": command_runner(project.root, project.shell),
        "prompt": prompt_runner(project.models.named("light")),
        "agent": agent_runner(investigate),
        "http": webhook_runner(project.preferences),
    }
    configured = list(project.hooks)
    if project.host:
        callbacks = Callbacks(project.host)
        if callbacks.hooks and project.settings.managed_hooks_only:
            raise ValueError(
                "hooks and can_use_tool cannot run under disableAllHooks or allowManagedHooksOnly."
            )
        configured += callbacks.hooks
        runners["callback"] = callbacks.run
    return Hooks(
        configured=configured,
        runners={kind: discreet(runner, project.keys) for kind, runner in runners.items()},
        facts=lambda: {**facts, "permission_mode": project.policy.mode},
        matches=lambda rule, call, access: project.policy.matches(rule, call.name, call, access),
        warn=project.tell,
        expected=[hook for hooks in project.skill_hooks.values() for hook in hooks],
    )


def webhook_runner(preferences: Preferences) -> Runner:
    """Settings can limit where a hook posts to, and which variables it sends."""
    urls = preferences.allowed_http_hook_urls
    variables = preferences.http_hook_allowed_env_vars

    async def run(action: Action, payload: Json) -> Outcome:
        if urls is not None and not any(fnmatchcase(action.url, url) for url in urls):
            return cannot_run(payload["hook_event_name"], "allowedHttpHookUrls does not list its URL")
        if variables is not None:
            allowed = [name for name in action.allowed_variables if name in variables]
            action = action.model_copy(update={"allowed_variables": allowed})
        return await post(action, payload)

    return run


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
            output=outcome.output and redact(outcome.output, keys),
            context=redact(outcome.context, keys),
            message=redact(outcome.message, keys),
        )

    return run
