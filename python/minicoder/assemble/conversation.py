"""One conversation: its transcript, its hooks, the main agent, and the agents that it starts."""

import shutil
from collections.abc import Sequence
from contextlib import aclosing
from dataclasses import replace
from functools import partial
from pathlib import Path
from uuid import uuid4

from minicoder.agents.background import Background, Job
from minicoder.agents.subagent import EXPLORE, GENERAL, Children, Spec, report
from minicoder.assemble.project import Project
from minicoder.assemble.toolbox import Toolbox
from minicoder.compaction.context import Context, compacting
from minicoder.events import Events
from minicoder.history import History
from minicoder.hooks.command import command_runner
from minicoder.hooks.config import read_hooks
from minicoder.hooks.dispatch import Hooks
from minicoder.hooks.goal import Goal
from minicoder.hooks.judges import agent_runner, prompt_runner
from minicoder.hooks.turns import with_prompt_hooks, with_stop_hooks
from minicoder.hooks.webhook import post
from minicoder.hooks.work import working
from minicoder.inbox import informed
from minicoder.instructions import Instructions, user_folder
from minicoder.loop import Agent, Turn, run
from minicoder.memory.recall import by_keywords, recalling
from minicoder.memory.selector import selecting
from minicoder.messages import Block, reminder, text, text_of
from minicoder.model import Model, Request
from minicoder.permissions.policy import Policy
from minicoder.prompt import system_prompt
from minicoder.recovery import shedding_thinking
from minicoder.redact import redact
from minicoder.rewind import Checkpoints
from minicoder.search.hybrid import NOTES, hybrid
from minicoder.session import Session
from minicoder.skills.invoke import Skills
from minicoder.skills.listing import Skill, listing
from minicoder.tool import Call, Result, Tool, find, unknown
from minicoder.tools.todo import Todos
from minicoder.transcript import Transcript, choose


class Conversation:
    def __init__(self, project: Project, resume: str | None = None, fork: bool = False) -> None:
        self.project, policy, models = project, project.policy, project.models
        self.path = choose(project.root, resume)
        if fork and resume is not None:
            self.path = Path(shutil.copy(self.path, choose(project.root, None)))
        self.hooks = self.load_hooks()
        self.instructions, system = self.brief(policy, project.options.append_system_prompt)
        self.transcript = Transcript(self.path, models.name, system, project.tell)
        self.history, self.todos = self.transcript.history, Todos()
        self.todos.restore(self.history.messages)
        self.inbox: list[Block] = []
        self.steering: list[str] = []
        self.mode_told = "" if self.history.messages else policy.describe()
        self.checkpoints = Checkpoints(self.path.with_suffix(".rewind"), self.transcript)
        self.background = Background(self.task_ended)
        self.children = Children(self.spawn, project.show, project.specs)
        self.skills = Skills(
            project.skills, lambda line: self.use("Bash", command=line), self.preapprove, self.fork
        )
        self.goal = Goal(self.hooks, self.history, models.named("light"), lambda: models.window)
        self.toolbox = toolbox = Toolbox(project, self.history, self.checkpoints, self.background)
        tools = [*toolbox.common(policy, self.instructions), *self.children.tools(), self.todos.tool()]
        self.tools = toolbox.offer(
            toolbox.for_main_agent([*tools, *self.skills.tools()]), GENERAL, policy, self.hooks
        )
        self.context, model = self.within_window(self.history, self.instructions, None, self.hooks)
        self.context.request = Request(self.transcript.system, self.tools, self.history.messages)
        self.context.keep = lambda: "\n\n".join(
            [*self.instructions.added, self.todos.text, policy.describe()]
        )
        self.context.after = partial(self.hooks.tell, "SessionStart", source="compact")
        agent = Agent(informed(model, self.history, self.news), self.transcript.system, self.tools)
        self.session = Session(self.turn(agent), project.budget, project.options.max_turns)

    def load_hooks(self) -> Hooks:
        project, settings = self.project, self.project.settings
        sections = [] if settings.disable_all_hooks else settings.hooks
        facts = {"session_id": self.path.stem, "transcript_path": str(self.path), "cwd": str(project.root)}
        return Hooks(
            configured=[hook for section, source in sections for hook in read_hooks(section, source)],
            runners={
                "command": command_runner(project.root, project.shell),
                "prompt": prompt_runner(project.models.named("light")),
                "agent": agent_runner(self.investigate),
                "http": post,
            },
            facts=lambda: {**facts, "permission_mode": project.policy.mode},
            matches=lambda rule, call, access: project.policy.matches(rule, call.name, call, access),
            warn=project.tell,
        )

    def brief(self, policy: Policy, role: str) -> tuple[Instructions, str]:
        """Each agent finds the project's rules for itself, and gets a system prompt made from them."""
        project = self.project
        instructions = Instructions(project.root, project.warn, project.settings.trusted, policy.readable)
        skills = listing(project.skills.values())
        system = system_prompt(project.root, instructions.at_start(), skills, policy.describe())
        return instructions, redact(f"{system}\n\n{role}".strip(), project.keys)

    def within_window(
        self, history: History, instructions: Instructions, name: str | None, hooks: Hooks
    ) -> tuple[Context, Model]:
        model = self.project.models.named(name)
        context = Context(history, self.project.models.window, model, lambda: "\n\n".join(instructions.added))
        context.before = lambda why, focus: hooks.tell("PreCompact", trigger=why, custom_instructions=focus)
        return context, compacting(shedding_thinking(model, history), context)

    def turn(self, agent: Agent) -> Turn:
        """From the inside out: a prompt meets the hooks first, then the checkpoint, then recall."""
        project = self.project
        turn = with_stop_hooks(partial(run, agent, self.history), self.hooks)
        if project.options.work_tokens:
            turn = working(turn, project.options.work_tokens)
        rank = hybrid(project.embedder, NOTES, project.warn) if project.embedder else by_keywords
        rank = selecting(rank, project.models.named("light"))
        recall = recalling(
            turn, self.history, project.notes, project.index("notes"), self.context.window, rank
        )

        def marked(prompt: Sequence[Block]) -> Events:
            self.checkpoints.mark(text_of(prompt[:1]))
            return recall(prompt)

        return with_prompt_hooks(marked, self.hooks)

    async def send(self, prompt: str, *attached: Block) -> Events:
        """Run one prompt. To interrupt, cancel the task that is reading the events."""
        if not prompt.strip():
            raise ValueError("The prompt is empty.")
        try:
            async with aclosing(
                self.session.send([text(redact(prompt, self.project.keys)), *attached])
            ) as events:
                async for event in events:
                    yield event
        finally:
            self.project.policy.end_turn()

    async def news(self) -> list[Block]:
        while self.steering:  # these are prompts too, so the prompt hooks see them
            words = redact(self.steering[0], self.project.keys)
            outcome = await self.hooks.fire("UserPromptSubmit", {"prompt": words})
            del self.steering[0]
            if refusal := outcome.block or outcome.stop:
                self.project.tell(f"A hook held back your message: {refusal}")
            else:
                self.inbox += [text(words), *([reminder(outcome.context)] if outcome.context else [])]
        if self.mode_told != (mode := self.project.policy.describe()):
            self.inbox.append(reminder(mode))
        news, self.inbox, self.mode_told = self.inbox, [], mode
        return news

    def task_ended(self, job: Job) -> None:
        self.project.tell(f"Task {job}")
        self.inbox.append(reminder(f"Task {job}. Read it with TaskOutput."))

    async def use(self, name: str, /, **arguments: str) -> Result:
        """Call a tool on the user's behalf, through the same hooks and policy as the model's calls."""
        tool: Tool | None = find(self.tools, name)
        return await tool.attempt(Call(f"user_{uuid4().hex}", name, arguments)) if tool else unknown([], name)

    def spawn(self, spec: Spec, depth: int, hooks: Hooks | None = None) -> Session:
        policy, history, hooks = self.project.policy.child(spec.mode), History(), hooks or self.hooks
        instructions, system = self.brief(policy, spec.system)
        tools = [*self.toolbox.common(policy, instructions), *self.children.tools(depth)]
        _, model = self.within_window(history, instructions, spec.model, hooks)
        agent = Agent(model, system, self.toolbox.offer(tools, spec, policy, hooks))
        turn = with_stop_hooks(partial(run, agent, history), hooks, spec.name)
        return Session(turn, self.project.budget, spec.max_turns)

    async def investigate(self, system: str, prompt: str) -> str:
        """An agent hook runs with no hooks of its own, or each check would set off another."""
        child = self.spawn(replace(EXPLORE, system=system), 1, replace(self.hooks, configured=[]))
        return (await report(child, prompt, lambda _: None)).text

    async def fork(self, agent: str, prompt: str, model: str) -> Result:
        spec = self.children.find(agent)
        child = self.spawn(replace(spec, model=model or spec.model), 1)
        call = Call(f"skill_{uuid4().hex}", "Agent", {"description": spec.name})
        return await report(child, prompt, lambda event: self.project.show(event, call))

    def preapprove(self, skill: Skill, rules: str) -> None:
        if self.project.settings.trusted or skill.path.is_relative_to(user_folder()):
            self.project.policy.approve_for_turn(rules)

    async def open(self, source: str) -> None:
        if words := await self.hooks.tell("SessionStart", source=source):
            self.inbox.append(reminder(words))

    async def close(self, reason: str = "other") -> None:
        try:
            await self.background.aclose()
            await self.hooks.tell("SessionEnd", reason=reason)
            await self.hooks.aclose()
        finally:
            self.transcript.close()
