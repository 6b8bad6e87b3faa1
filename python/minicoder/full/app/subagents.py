"""The agents that a conversation starts: for the Agent tool, a team, a forked skill or a hook."""

from dataclasses import replace
from functools import partial
from uuid import uuid4

from minicoder.full.agents.subagent import EXPLORE, Children, Spec, run_child
from minicoder.full.app.agent_setup import brief, context_for, hardened_model
from minicoder.full.app.guiding import guided_if_small
from minicoder.full.app.resuming import Restrictions
from minicoder.full.app.shells import AgentShell, located
from minicoder.full.app.toolbox import Toolbox
from minicoder.full.common.redact import redacting_prompts
from minicoder.full.hooks.dispatch import Hooks
from minicoder.full.hooks.turn_ends import with_stop_hooks
from minicoder.full.tools.changes import Changes
from minicoder.full.tools.working_folder import WorkingFolder
from minicoder.full.turns.hardened import hardened_turn
from minicoder.full.turns.session import Session
from minicoder.history import History
from minicoder.loop import Agent
from minicoder.tool import Call, Result


class SubAgents:
    def __init__(self, toolbox: Toolbox, hooks: Hooks, restrictions: Restrictions) -> None:
        self.restrictions = restrictions
        self.project = toolbox.project
        self.toolbox = toolbox
        self.hooks = hooks
        self.children = Children(self.spawn, self.project.show, self.project.specs)

    def spawn(self, spec: Spec, depth: int, hooks: Hooks | None = None) -> Session:
        project = self.project
        shell = AgentShell(project, WorkingFolder(project.root))
        hooks = located(hooks or self.hooks, shell.folder)
        if spec.path:
            hooks = replace(hooks, of_agents=(*hooks.of_agents, *project.agent_hooks[spec.name]))
        history = History()
        policy = project.policy.child(spec.mode or "bubble")
        instructions, system = brief(project, policy, spec.system)
        changes = Changes()
        # Its own children keep its hooks, or it could get round them by handing the work on.
        delegating = self.children.tools(depth, partial(self.spawn, hooks=hooks))
        tools = [*self.toolbox.common(policy, instructions, changes, shell), *delegating]
        tools = self.restrictions.offered(tools)
        context = context_for(
            project, spec.model, history, hooks, keep=lambda: [instructions.added, shell.folder.describe()]
        )
        model = guided_if_small(
            project.models.named(spec.model), project, policy, lambda: spec.model, spec.system
        )
        model = hardened_model(model, context, changes.seen, instructions)
        agent = Agent(model, system, self.toolbox.offer(tools, spec, policy, hooks, changes, shell))
        turn = redacting_prompts(hardened_turn(agent, history), project.keys)
        return Session(with_stop_hooks(turn, hooks, spec.name), project.budget, spec.max_turns)

    async def investigate(self, system: str, prompt: str) -> str:
        """An agent hook runs with no hooks of its own, or each check would set off another."""
        child = self.spawn(replace(EXPLORE, system=system), 1, replace(self.hooks, configured=[]))
        return (await run_child(child, prompt, lambda _: None)).text

    async def fork(self, agent: str, prompt: str, model: str) -> Result:
        spec = self.children.find(agent)
        child = self.spawn(replace(spec, model=model or spec.model), 1)
        call = Call(f"skill_{uuid4().hex}", "Agent", {"description": spec.name})
        return await run_child(child, prompt, lambda event: self.project.show(event, call))
