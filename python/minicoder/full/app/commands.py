"""The built-in slash commands. Each one's docstring is its line in /help."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import cast, get_args

from minicoder.events import Events
from minicoder.full.app import reports
from minicoder.full.app.conversation import Conversation
from minicoder.full.app.earlier import pick_conversation
from minicoder.full.app.status import describe
from minicoder.full.common.folders import private
from minicoder.full.common.transcript import conversations
from minicoder.full.permissions.plan import switch
from minicoder.full.rewind import restore
from minicoder.messages import reminder, text
from minicoder.options import PermissionMode, mode_named
from minicoder.tool import Result

MAX_LISTED = 20
INIT = """\
Study this project, then create AGENTS.md for a coding agent that is new to it, or improve the CLAUDE.md or \
AGENTS.md that is there. Give the commands to build, test and lint, the layout, and the conventions that the \
code does not make obvious. Include only what you have checked, in under 60 lines."""


@dataclass(frozen=True)
class Switch:
    """Leave this conversation for another, or for a new one."""

    resume: str | None


Outcome = str | Result | Switch | restore.Rewound | Events


async def clear(conversation: Conversation, _: str) -> Outcome:
    """Start a new conversation."""
    return Switch(None)


async def compact(conversation: Conversation, focus: str) -> Outcome:
    """[FOCUS] Replace older messages with a summary."""
    return conversation.context.on_request(focus)


async def cost(conversation: Conversation, _: str) -> Outcome:
    """Tokens and money used since the start."""
    return reports.cost(conversation.project.budget)


async def context(conversation: Conversation, _: str) -> Outcome:
    """What fills the context window."""
    return reports.window(conversation.context)


async def status(conversation: Conversation, _: str) -> Outcome:
    """The model, mode, folder and settings, and what was found but is not used."""
    return describe(conversation.project, BUILT_IN, conversation.folder.path)


async def model(conversation: Conversation, name: str) -> Outcome:
    """[NAME] Show the model, or change it."""
    models = conversation.project.models
    if name:
        await conversation.change_model(name)
    return (
        f"{models.name} at {models.connection.endpoint.base_url}, with a window of {models.window:,} tokens."
    )


async def plan(conversation: Conversation, task: str) -> Outcome:
    """[TASK] Change nothing until you have approved a plan."""
    switch(conversation.project.policy, "plan")
    return conversation.send(task) if task else conversation.project.policy.describe()


async def permissions(conversation: Conversation, mode: str) -> Outcome:
    """[MODE] Show the mode and the rules, or change the mode."""
    project = conversation.project
    settings = project.settings
    mode = mode_named(mode)
    if mode and mode not in get_args(PermissionMode):
        raise ValueError(f"The modes are {', '.join(get_args(PermissionMode))}.")
    if mode:
        switch(project.policy, cast(PermissionMode, mode))
    project.rules.refresh()
    kinds = {"deny": settings.deny, "ask": settings.ask, "allow": settings.allow}
    rules = [f"{kind:<6}{rule}" for kind, each in kinds.items() for rule in each]
    files = [f'"Always" answers: {settings.answers}', f"Every decision: {project.audit.path}"]
    return "\n".join([project.policy.describe(), *(rules or ["There are no rules."]), *files])


async def memory(conversation: Conversation, _: str) -> Outcome:
    """The instruction files and notes, and where to edit them."""
    folders = conversation.project.notes.folders
    names = sorted(conversation.project.notes.stamps())
    lines = [f"Instructions: {path}" for path in sorted(conversation.instructions.loaded)]
    for scope, folder in folders.items():
        notes = [Path(name).stem for name in names if name.startswith(f"{scope}/")]
        lines.append(f"{len(notes)} {scope} notes in {folder}")
        if len(notes) > MAX_LISTED:
            notes = [*notes[:MAX_LISTED], "..."]
        if notes:
            lines.append(f"  {', '.join(notes)}")
    return "\n".join(lines)


async def agents(conversation: Conversation, _: str) -> Outcome:
    """The kinds of sub-agent."""
    return "\n".join(f"{spec.name}: {spec.description}" for spec in conversation.project.specs)


async def tasks(conversation: Conversation, arguments: str) -> Outcome:
    """[ID | stop ID] List background tasks, read one, or stop one."""
    match arguments.split():
        case ["stop", task]:
            return str(await conversation.background.stop(task))
        case [task]:
            return conversation.background.find(task).read()
    return conversation.background.listing()


async def team(conversation: Conversation, goal: str) -> Outcome:
    """GOAL Plan it, share it among workers, and review each result."""
    from minicoder.full.agents.team import WORKER, Team  # slow to load, and seldom needed

    project = conversation.project
    history = conversation.history
    if not goal:
        raise ValueError("Say what the team should do: /team GOAL")
    await conversation.admit(goal)
    roles = project.preferences.role_models
    planner = project.models.named(roles.get("planner"))
    reviewer = project.models.named(roles.get("reviewer"))
    worker = replace(WORKER, model=roles.get("worker"))
    history.add("user", [text(goal), reminder("The user gave this to a team, whose report follows.")])
    crew = Team(planner, reviewer, conversation.subagents.spawn, project.show, project.budget, worker)
    return crew.run(goal, keep=lambda report: history.add("assistant", [text(report)]))


async def goal(conversation: Conversation, condition: str) -> Outcome:
    """[CONDITION | clear] Keep working until the condition holds."""
    if condition:
        conversation.goal.set("" if condition == "clear" else condition)
    if condition and conversation.goal.condition:
        return conversation.send(f"Work until this holds: {condition}")
    return f"The goal: {conversation.goal.condition or 'none'}"


async def mcp(conversation: Conversation, _: str) -> Outcome:
    """The MCP servers, and how each is doing."""
    return conversation.project.servers.status()


async def hooks(conversation: Conversation, _: str) -> Outcome:
    """The hooks in force."""
    lines = [
        f"{hook.event} {hook.matcher or '*'}: {hook.action.type} `{hook.action.name()}` ({hook.source})"
        for hook in conversation.hooks.configured
    ]
    return "\n".join(lines) or "There are no hooks."


async def skills(conversation: Conversation, _: str) -> Outcome:
    """The skills and custom commands."""
    lines = []
    for name, each in conversation.project.skills.items():
        clash = f" Rename it to use it: /{name} is built in." if name in BUILT_IN else ""
        lines.append(f"{name}: {each.description} ({each.path}){clash}")
    return "\n".join(lines) or "There are no skills."


async def resume(conversation: Conversation, chosen: str) -> Outcome:
    """[ID] Go back to an earlier conversation in this folder."""
    if chosen:
        return Switch(chosen)
    paths = [path for path in conversations(conversation.project.root) if path != conversation.path]
    if not paths:
        return "There is no earlier conversation in this folder."
    chosen = await pick_conversation(paths, conversation.project.ask)
    return Switch(chosen) if chosen else "Staying here."


async def diff(conversation: Conversation, path: str) -> Outcome:
    """[PATH] What has changed since the last commit, or with no git, in this conversation."""
    from minicoder.full.app.changed_files import show_changes  # slow to load, and seldom needed

    return await show_changes(conversation, path.strip())


async def rewind(conversation: Conversation, number: str) -> Outcome:
    """[NUMBER] Take files and conversation back to before a prompt."""
    if conversation.background.running:
        raise ValueError("A background task could undo the rewind. Stop it first: see /tasks.")
    rewound = await restore.rewind(conversation.checkpoints, conversation.project.ask, number)
    if rewound.prompt is not None:
        conversation.rewound(rewound.left)
    return rewound


async def init(conversation: Conversation, _: str) -> Outcome:
    """Have the agent write instructions for this project."""
    conversation.line = INIT  # these are the words that /init stands for
    return conversation.send(INIT)


async def export(conversation: Conversation, name: str) -> Outcome:
    """[FILE] Save the conversation as Markdown."""
    path = (
        conversation.project.root / Path(name or f"conversation-{conversation.path.stem[:8]}.md").expanduser()
    )
    try:
        with open(path, "x", encoding="utf-8", opener=private) as file:
            file.write(reports.markdown(conversation.history.messages))
    except OSError as error:
        raise ValueError(f"Cannot write {path}: {error.strerror}.") from error
    return f"Saved {path}"


LISTED = (
    *(clear, compact, cost, context, status, model, plan, permissions, memory, agents, tasks),
    *(team, goal, mcp, hooks, skills, resume, diff, rewind, init, export),
)
COMMANDS: dict[str, Callable[[Conversation, str], Awaitable[Outcome]]] = {run.__name__: run for run in LISTED}
BUILT_IN = (*COMMANDS, "help", "exit")
