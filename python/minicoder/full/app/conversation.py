"""One conversation: its transcript, and the main agent that writes it."""

import shutil
from collections.abc import Sequence
from contextlib import aclosing, suppress
from functools import partial
from pathlib import Path
from uuid import uuid4

from minicoder.events import Events
from minicoder.full.agents.background import Background, awaiting_agents
from minicoder.full.agents.subagent import GENERAL
from minicoder.full.app.briefing import Briefing
from minicoder.full.app.hooks import announcing, load_hooks
from minicoder.full.app.news import News
from minicoder.full.app.parts import brief, within_window
from minicoder.full.app.project import Project
from minicoder.full.app.resuming import SUFFIX, Restrictions
from minicoder.full.app.skill_guards import SkillGuards
from minicoder.full.app.subagents import SubAgents
from minicoder.full.app.toolbox import Toolbox
from minicoder.full.common.redact import redact, redacting_prompts
from minicoder.full.common.tool_lookup import find, unknown
from minicoder.full.common.transcript import Transcript, choose
from minicoder.full.compaction.context import CountedContext
from minicoder.full.hooks.goal import Goal
from minicoder.full.hooks.turn_ends import with_prompt_hooks, with_stop_hooks
from minicoder.full.hooks.work_budget import working
from minicoder.full.memory.recall import NoteFinder, by_keywords
from minicoder.full.memory.selector import selecting
from minicoder.full.rewind.checkpoints import Checkpoints
from minicoder.full.search.hybrid import NOTES, hybrid
from minicoder.full.skills.invoke import Skills
from minicoder.full.tools.changes import Changes
from minicoder.full.tools.seen import delivering_reads
from minicoder.full.tools.todo import Todos
from minicoder.full.turns.hardened import hardened_turn
from minicoder.full.turns.inbox import informed
from minicoder.full.turns.session import Session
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
    def __init__(self, project: Project, resume: str | None = None, fork: bool = False) -> None:
        self.project, self.path = project, choose(project.root, resume)
        if fork and resume is not None:
            self.path = copy_of(self.path, choose(project.root, None))
        self.line: str | None = None  # what the user typed, while a prompt that is made from it runs
        self.follow_ups = 0
        self.opening = ""  # what the SessionStart hooks said
        self.hooks = load_hooks(project, self.path, lambda *task: self.subagents.investigate(*task))
        self.instructions, system = brief(project, project.policy, project.options.append_system_prompt)
        self.transcript = Transcript(self.path, project.models.name, system, project.tell)
        try:
            self.open_records(system)
            self.tools = self.gather_tools()
        except ValueError:  # its guards cannot be restored; once that is mended, it must not be locked
            self.transcript.close()
            raise
        self.context, self.agent = self.main_agent()
        self.session = Session(self.turn(self.agent), project.budget, project.options.max_turns)

    def open_records(self, system: str) -> None:
        """All that follows what is in the transcript."""
        project, models = self.project, self.project.models
        self.restrictions = Restrictions(project, self.transcript)
        self.briefing = Briefing(self.transcript, system, self.instructions, project.keys)
        self.history, self.todos = self.transcript.history, Todos()
        self.todos.restore(self.history.messages)
        saved, notes = self.path.with_suffix(".rewind"), list(project.notes.folders.values())
        self.checkpoints = Checkpoints(saved, self.transcript, project.keys, notes)
        mode_told = "" if self.transcript.header else project.policy.describe()
        self.changes = Changes()
        self.news = News(project, self.hooks, self.checkpoints, self.changes, mode_told)
        self.goal = Goal(self.hooks, self.history, models.named("light"), lambda: models.window_of("light"))

    def gather_tools(self) -> list[Tool]:
        project, policy = self.project, self.project.policy
        self.background = Background(self.news.task_ended)
        ask = announcing(project.ask, self.hooks)
        toolbox = Toolbox(
            project, self.history, self.user_words, self.checkpoints, self.background, self.news, ask
        )
        self.subagents = SubAgents(toolbox, self.hooks, self.restrictions)
        self.skills = Skills(
            project.skills,
            lambda line: self.use("Bash", command=line),
            project.preapprove,
            self.subagents.fork,
            SkillGuards(project, self.hooks, self.path).using,
        )
        own = [*self.subagents.children.tools(), self.todos.tool(), *self.skills.tools()]
        tools = toolbox.for_main_agent([*toolbox.common(policy, self.instructions, self.changes), *own])
        return toolbox.offer(self.restrictions.offered(tools), GENERAL, policy, self.hooks, self.changes)

    def main_agent(self) -> tuple[CountedContext, Agent]:
        def still_true() -> list[str]:
            return [self.todos.text, self.project.policy.describe(), self.briefing.beyond_system_prompt()]

        context, model = within_window(self.project, None, self.history, self.hooks, still_true)
        context.request = Request(self.transcript.system, self.tools, self.history.messages)
        context.after = partial(self.hooks.tell, "SessionStart", source="compact")
        model = delivering_reads(model, self.changes.seen)
        model = informed(model, self.history, self.before_request)
        return context, Agent(model, self.transcript.system, self.tools)

    async def before_request(self) -> list[Block]:
        """Keep the restrictions on disk, and gather all that the model has yet to be told."""
        self.restrictions.save()
        self.news.add(self.briefing.catch_up())
        return await self.news.take()

    def turn(self, agent: Agent) -> Turn:
        """From the inside out: a prompt meets the hooks first, then the checkpoint, then recall."""
        project = self.project
        turn = redacting_prompts(hardened_turn(agent, self.history), project.keys)
        if project.ask is nobody:
            turn = awaiting_agents(turn, self.background, lambda: self.news.urgent)
        turn = unprompted = with_stop_hooks(turn, self.hooks)
        if project.options.work_tokens:
            turn = working(turn, project.options.work_tokens)
        rank = hybrid(project.embedder, NOTES, project.warn) if project.embedder else by_keywords
        rank = selecting(rank, project.models.named("light"))
        finder = NoteFinder(
            project.notes,
            project.index("notes"),
            rank,
            self.history,
            lambda: self.context.window,
            project.warn,
        )
        recall = recalling(turn, finder.find)

        def marked(prompt: Sequence[Block]) -> Events:
            self.mark(text_of(prompt[:1]))
            return recall(prompt)

        prompted = with_prompt_hooks(marked, self.hooks)
        return lambda prompt: prompted(prompt) if prompt else unprompted(prompt)

    def send(self, prompt: str, *attached: Block) -> Events:
        """Run one prompt. To interrupt, cancel the task that is reading the events."""
        if not prompt.strip():
            raise ValueError("The prompt is empty.")
        self.follow_ups = 0
        return self.run([text(redact(prompt, self.project.keys)), *attached])

    def follow_up(self) -> Events | None:
        """After any stop but a plain finish, the next move is the user's."""
        if not self.news.urgent or self.session.stopped.reason != "finished":
            return None
        self.news.urgent, self.follow_ups = False, self.follow_ups + 1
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
            self.project.policy.end_turn()

    async def admit(self, prompt: str) -> None:
        """The hooks and the checkpoint, for a prompt that goes to other agents than the main one."""
        outcome = await self.hooks.fire("UserPromptSubmit", {"prompt": prompt})
        if outcome.refusal():
            raise ValueError(f"A hook held back your message: {outcome.block or outcome.stop}")
        self.news.add(outcome.context)
        self.mark(prompt)

    def mark(self, prompt: str) -> None:
        self.checkpoints.mark(prompt if self.line is None else self.line)

    def user_words(self) -> list[str]:
        """Only what the user typed. The history will not do: it holds others' text, and is summarised."""
        typed = [words for point in self.checkpoints.points() for words in (point.prompt, *point.steering)]
        return typed if not self.line or self.line in typed else [*typed, self.line]

    async def change_model(self, name: str) -> None:
        models = self.project.models
        await models.use(name)
        self.transcript.use(models.name)
        self.context.window = models.window
        self.session.change_turn(self.turn(self.agent))  # how much is recalled depends on the window

    async def use(self, name: str, /, **arguments: object) -> Result:
        """Call a tool on the user's behalf, through the same hooks and policy as the model's calls."""
        tool = find(self.tools, name)
        return await tool.attempt(Call(f"user_{uuid4().hex}", name, arguments)) if tool else unknown([], name)

    def rewound(self, left: Sequence[str]) -> None:
        """Say again whatever may have gone with the messages that were taken back."""
        self.todos.restore(self.history.messages)
        self.changes.seen.clear()
        self.news.add("\n".join([REWOUND, *left]) if left or self.history.messages else "")
        if not any(self.goal.condition in point.prompt for point in self.checkpoints.points()):
            self.goal.set("")
        self.news.mode_told = ""
        self.news.add("" if self.history.messages else self.opening)
        self.briefing.check_again()

    async def open(self, source: str) -> None:
        self.restrictions.restore_mode()
        self.opening = await self.hooks.tell("SessionStart", source=source)
        self.news.add(self.opening)
        self.news.add(RESUMED if self.history.messages else "")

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


def copy_of(transcript: Path, to: Path) -> Path:
    if (checkpoints := transcript.with_suffix(".rewind")).is_dir():
        shutil.copytree(checkpoints, to.with_suffix(".rewind"))
    for suffix in (SUFFIX, ".guards"):
        if transcript.with_suffix(suffix).exists():
            shutil.copy(transcript.with_suffix(suffix), to.with_suffix(suffix))
    return Path(shutil.copy(transcript, to))
