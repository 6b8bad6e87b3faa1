"""One conversation: its transcript, and the main agent that writes it."""

from collections.abc import Sequence
from contextlib import aclosing, suppress
from dataclasses import replace
from functools import partial
from uuid import uuid4

from minicoder.events import Events
from minicoder.full.agents.background import Background, awaiting_agents
from minicoder.full.agents.subagent import GENERAL
from minicoder.full.app.agent_setup import context_for, hardened_model
from minicoder.full.app.briefing import Briefing
from minicoder.full.app.claude_folders import project_dir
from minicoder.full.app.guiding import guided_if_small
from minicoder.full.app.hook_runners import announcing, load_hooks
from minicoder.full.app.pending import Pending
from minicoder.full.app.project import Project
from minicoder.full.app.resuming import Restrictions
from minicoder.full.app.shells import MainShell, located
from minicoder.full.app.skill_guards import SkillGuards
from minicoder.full.app.subagents import SubAgents
from minicoder.full.app.toolbox import Toolbox
from minicoder.full.common.placed import AsideCall
from minicoder.full.common.redact import redact, redacting_prompts
from minicoder.full.common.tool_lookup import find, unknown
from minicoder.full.common.transcript import Transcript
from minicoder.full.compaction.context import CountedContext
from minicoder.full.hooks.goal import Goal
from minicoder.full.hooks.turn_ends import with_prompt_hooks, with_stop_hooks
from minicoder.full.hooks.work_budget import working
from minicoder.full.instructions.loader import HardenedInstructions
from minicoder.full.memory.recall import NoteFinder, by_keywords
from minicoder.full.memory.selector import selecting
from minicoder.full.rewind.checkpoints import Checkpoints
from minicoder.full.search.hybrid import NOTES, hybrid
from minicoder.full.skills.invoke import Skills
from minicoder.full.tools.changes import Changes
from minicoder.full.tools.todo import Todos
from minicoder.full.tools.working_folder import WorkingFolder
from minicoder.full.turns.hardened import hardened_turn
from minicoder.full.turns.inbox import informed
from minicoder.full.turns.session import Session
from minicoder.full.turns.shape import shaped
from minicoder.loop import Agent, Turn
from minicoder.messages import Block, text, text_of
from minicoder.model import Request
from minicoder.question import nobody
from minicoder.recall import recalling
from minicoder.tool import Call, Result, Tool

MAX_FOLLOW_UPS = 20  # runs that background tasks may start between two prompts
REWOUND = "The user took back a later part of this conversation. Read before you edit."
RESUMED = "This conversation was closed and reopened. Its background tasks are gone. Read before you edit."


class Conversation:
    def __init__(
        self, project: Project, transcript: Transcript, instructions: HardenedInstructions, todays_system: str
    ) -> None:
        self.project = project
        self.transcript = transcript
        self.path = transcript.path
        self.history = transcript.history
        self.instructions = instructions
        self.line: str | None = None  # what the user typed, while a prompt that is made from it runs
        self.follow_ups = 0
        self.opening = ""  # what the SessionStart hooks said

        # What follows the transcript, and is restored with it.
        self.restrictions = Restrictions(project, transcript)
        self.briefing = Briefing(transcript, todays_system, instructions, project.keys)
        self.todos = Todos()
        self.todos.restore(self.history.messages)
        note_folders = list(project.notes.folders.values())
        self.checkpoints = Checkpoints(
            self.path.with_suffix(".rewind"), transcript, project.keys, note_folders
        )

        # What speaks up while the agent works.
        self.folder = WorkingFolder(project.root)
        self.hooks = located(load_hooks(project, self.path, self.investigate), self.folder)
        light = project.models.named("light")
        self.goal = Goal(self.hooks, self.history, light, lambda: project.models.window_of("light"))
        self.changes = Changes()
        mode_told = "" if transcript.header else project.policy.describe()
        self.pending = Pending(project, self.hooks, self.checkpoints, self.changes, mode_told)
        self.background = Background(self.pending.task_ended)

        # The tools, and the agent that has them.
        self.shell = MainShell(project, self.folder, self.background, self.pending)
        ask = announcing(project.ask, self.hooks)
        toolbox = Toolbox(project, self.history, self.user_words, self.checkpoints, self.background, ask)
        self.subagents = SubAgents(toolbox, self.hooks, self.restrictions)
        self.skills = Skills(
            project.skills,
            partial(project_dir, project.root),
            self.run_for_skill,
            project.preapprove,
            self.subagents.fork,
            SkillGuards(project, self.hooks, self.path).using,
        )
        self.tools = self.gather_tools(toolbox)
        self.context = self.main_context()
        self.agent = self.main_agent()
        self.session = Session(self.turn(self.agent), project.budget, project.options.max_turns)

    def gather_tools(self, toolbox: Toolbox) -> list[Tool]:
        policy = self.project.policy
        common = toolbox.common(policy, self.instructions, self.changes, self.shell)
        own = [*self.subagents.children.tools(), self.todos.tool(), *self.skills.tools()]
        tools = self.restrictions.offered(toolbox.for_main_agent(common + own))
        return toolbox.offer(tools, GENERAL, policy, self.hooks, self.changes, self.shell)

    def main_context(self) -> CountedContext:
        def still_true() -> list[str]:
            facts = [self.todos.text, self.project.policy.describe(), self.folder.describe()]
            return [*facts, self.briefing.beyond_system_prompt()]

        return replace(
            context_for(self.project, None, self.history, self.hooks, keep=still_true),
            request=Request(self.transcript.system, self.tools, self.history.messages),
            after=partial(self.hooks.tell, "SessionStart", source="compact"),
        )

    def main_agent(self) -> Agent:
        project = self.project
        model = project.skill_model.or_main(self.context.size)
        role = f"{project.options.system_prompt or ''}\n\n{project.options.append_system_prompt}".strip()
        model = guided_if_small(
            model, project, project.policy, lambda: project.skill_model.name, role, self.steering
        )
        model = hardened_model(model, self.context, self.changes.seen, self.instructions)
        model = informed(model, self.history, self.before_request)
        return Agent(model, self.transcript.system, self.tools)

    async def investigate(self, system: str, prompt: str) -> str:
        """For a hook that is an agent. The hooks are made first, since sub-agents have them too."""
        return await self.subagents.investigate(system, prompt)

    async def before_request(self) -> list[Block]:
        """Keep the restrictions on disk, and gather all that the model has yet to be told."""
        self.restrictions.save()
        self.pending.add(self.briefing.catch_up())
        return await self.pending.take()

    def turn(self, agent: Agent) -> Turn:
        """From the inside out: a prompt meets the hooks first, then the checkpoint, then recall."""
        project = self.project
        turn = redacting_prompts(hardened_turn(agent, self.history), project.keys)
        if project.ask is nobody:
            turn = awaiting_agents(turn, self.background, lambda: self.pending.urgent)
        turn = with_stop_hooks(turn, self.hooks)
        unprompted = turn  # a background task's ending starts a run with no prompt
        if project.options.work_tokens:
            turn = working(turn, project.options.work_tokens)
        if project.shape:
            turn = shaped(turn, project.shape)
        turn = recalling(turn, self.note_finder().find)
        turn = self.marking(turn)
        prompted = with_prompt_hooks(turn, self.hooks)

        def either(prompt: Sequence[Block]) -> Events:
            return prompted(prompt) if prompt else unprompted(prompt)

        return either

    def note_finder(self) -> NoteFinder:
        project = self.project
        rank = hybrid(project.embedder, NOTES, project.warn) if project.embedder else by_keywords
        return NoteFinder(
            project.notes,
            project.index("notes"),
            selecting(rank, project.models.named("light")),
            self.history,
            window=lambda: self.context.window,
            warn=project.warn,
        )

    def marking(self, turn: Turn) -> Turn:
        def run(prompt: Sequence[Block]) -> Events:
            self.mark(text_of(prompt[:1]))
            return turn(prompt)

        return run

    def send(self, prompt: str, *attached: Block) -> Events:
        """Run one prompt. To interrupt, cancel the task that is reading the events."""
        if not prompt.strip():
            raise ValueError("The prompt is empty.")
        self.follow_ups = 0
        return self.run([text(redact(prompt, self.project.keys)), *attached])

    def follow_up(self) -> Events | None:
        """After any stop but a plain finish, the next move is the user's."""
        if not self.pending.urgent or self.session.stopped.reason != "finished":
            return None
        self.pending.urgent = False
        self.follow_ups += 1
        if self.follow_ups > min(MAX_FOLLOW_UPS, self.session.max_turns or MAX_FOLLOW_UPS):
            self.project.tell(
                "The agent has gone on by itself for long enough. It waits for your next prompt."
            )
            return None
        return self.run([])

    async def run(self, blocks: Sequence[Block]) -> Events:
        try:
            async with aclosing(self.session.send(blocks)) as events:
                async for event in events:
                    yield event
        finally:
            self.project.end_turn()

    async def admit(self, prompt: str) -> None:
        """The hooks and the checkpoint, for a prompt that goes to other agents than the main one."""
        outcome = await self.hooks.fire("UserPromptSubmit", {"prompt": prompt})
        if outcome.refusal():
            raise ValueError(f"A hook held back your message: {outcome.block or outcome.stop}")
        self.pending.add(outcome.context)
        self.mark(prompt)

    def mark(self, prompt: str) -> None:
        self.checkpoints.mark(prompt if self.line is None else self.line)

    def steering(self) -> list[str]:
        return [words for point in self.checkpoints.points() for words in point.steering]

    def user_words(self) -> list[str]:
        """Only what the user typed. The history will not do: it holds others' text, and is summarised."""
        typed = []
        for point in self.checkpoints.points():
            typed += [point.prompt, *point.steering]
        if self.line and self.line not in typed:
            typed.append(self.line)
        return typed

    async def change_model(self, name: str) -> None:
        models = self.project.models
        await models.use(name)
        self.transcript.use(models.name)
        self.context.window = models.window

    async def use(self, name: str, /, **arguments: object) -> Result:
        """Call a tool on the user's behalf, through the same hooks and policy as the model's calls."""
        tool = find(self.tools, name)
        if not tool:
            return unknown([], name)
        return await tool.attempt(Call(f"user_{uuid4().hex}", name, arguments))

    async def run_for_skill(self, line: str) -> Result:
        """In the project folder, wherever the model has gone: a skill's author cannot know that."""
        tool = find(self.tools, "Bash")
        if not tool:
            return unknown([], "Bash")
        call = AsideCall(f"user_{uuid4().hex}", "Bash", {"command": line}, folder=self.project.root)
        return await tool.attempt(call)

    def rewound(self, left: Sequence[str]) -> None:
        """Say again whatever may have gone with the messages that were taken back."""
        self.todos.restore(self.history.messages)
        self.changes.seen.clear()
        back = self.folder.reset()
        if left or self.history.messages:
            self.pending.add("\n".join([REWOUND, back, *left]))
        if not any(self.goal.condition in point.prompt for point in self.checkpoints.points()):
            self.goal.set("")
        self.pending.mode_told = ""
        if not self.history.messages:
            self.pending.add(self.opening)
        self.briefing.check_again()

    async def start(self, source: str) -> None:
        """Take over from the conversation before, if there was one."""
        self.restrictions.restore_mode()
        self.opening = await self.hooks.tell("SessionStart", source=source)
        self.pending.add(self.opening)
        if self.history.messages:
            self.pending.add(f"{RESUMED} {self.folder.reset()}")

    async def close(self, reason: str = "other") -> None:
        try:
            with suppress(OSError):  # a full disk must not keep the tasks running
                self.restrictions.save()
            for job in await self.background.aclose():
                self.project.tell(f"Task {job}")
            await self.hooks.tell("SessionEnd", reason=reason)
            await self.hooks.aclose()
        finally:
            self.transcript.close()
