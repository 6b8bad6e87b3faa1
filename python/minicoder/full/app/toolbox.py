"""Which tools an agent gets, and the one order in which features wrap them."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

from minicoder.full.agents.background import Background
from minicoder.full.agents.subagent import Spec
from minicoder.full.app.project import Project
from minicoder.full.app.shells import AgentShell
from minicoder.full.common.redact import redact, redacting
from minicoder.full.common.tool_lookup import find
from minicoder.full.hooks.calls import annotated, deputy, hooked, may_be_hooked
from minicoder.full.hooks.dispatch import Hooks
from minicoder.full.mcp.deferred import deferred
from minicoder.full.permissions.classifier import Classifier
from minicoder.full.permissions.guard import Guard
from minicoder.full.permissions.plan import exit_plan_tool
from minicoder.full.permissions.policy import Policy
from minicoder.full.permissions.undo import files_to_save, fully_known
from minicoder.full.rewind.checkpoints import Checkpoints, Writes
from minicoder.full.search.code import search_code_tool
from minicoder.full.search.hybrid import CODE, hybrid
from minicoder.full.tools.ask import ask_tool
from minicoder.full.tools.changes import Changes
from minicoder.full.tools.files import file_tools
from minicoder.full.tools.images import with_images
from minicoder.full.tools.paging import MAX_READ_CHARS
from minicoder.full.tools.search import search_tools
from minicoder.full.web.engines import search_tool
from minicoder.full.web.fetch import fetch_tool
from minicoder.history import History
from minicoder.instructions import Instructions, with_folder_rules
from minicoder.messages import Message, text
from minicoder.permissions.policy import Verdict
from minicoder.question import Ask
from minicoder.tool import Access, Call, Result, Tool
from minicoder.wrappers import wrapped


def writes(policy: Policy, access: Access) -> Writes:
    needs = policy.direct_needs(access)
    return Writes(files_to_save(needs, policy.folder), complete=fully_known(needs))


def free_to_read(policy: Policy, hooks: Hooks, path: Path) -> bool:
    """Whether a Read would run with no question, and no hook that could refuse it or blank its result."""
    call = Call("", "Read", {"file_path": str(path)})
    access = Access("read", str(path))
    allowed = policy.decide(call, access).verdict == Verdict.ALLOW
    watched = any(hooks.select(event, "Read", (call, access)) for event in ("PreToolUse", "PostToolUse"))
    return allowed and not watched


@dataclass(frozen=True)
class Toolbox:
    project: Project
    history: History  # the main agent's
    user_words: Callable[[], list[str]]
    checkpoints: Checkpoints
    background: Background
    ask: Ask

    def common(
        self, policy: Policy, instructions: Instructions, changes: Changes, shell: AgentShell
    ) -> list[Tool]:
        """What any agent may have. The file tools are new each time: each agent must read for itself."""
        project = self.project
        root = project.root
        page = min(MAX_READ_CHARS, project.spill.limit() * 4 // 5)  # or it would lose its middle
        read, write, edit = file_tools(root, changes.seen, page)
        by_meaning = hybrid(project.embedder, CODE, project.warn)
        return [
            *(with_folder_rules(tool, instructions) for tool in (with_images(read), write, edit)),
            shell.tool(),
            *search_tools(root, policy.visible),
            search_code_tool(root, project.index("code"), by_meaning, partial(policy.visible, searched=root)),
            fetch_tool(self.user_named, project.models.named("light")),
            search_tool(project.preferences.searxng_url or ""),
            project.notes.tool(),
            *project.custom,
            *project.servers.tools,
        ]

    def for_main_agent(self, tools: Sequence[Tool]) -> list[Tool]:
        """Only the main agent talks to the user, and only it is still there when a background task ends."""
        project = self.project
        adapted = []
        for tool in tools:
            if tool.name == "Agent":
                tool = self.background.wrap(tool)
            adapted.append(tool)
        own = [ask_tool(self.ask), exit_plan_tool(project.policy, self.ask)]
        return [*adapted, *self.background.tools(), *own]

    def wrap(self, tool: Tool, policy: Policy, hooks: Hooks, changes: Changes) -> Tool:
        """The book's order, with redaction and checkpoints inside it, and settling outside."""
        project = self.project
        guard = Guard(policy, self.ask, project.audit, deputy(tool, hooks), self.classifier)
        tool = redacting(tool, project.keys)
        tool = self.checkpoints.watched(tool, policy.read_only, partial(writes, policy))
        tool = wrapped(
            tool,
            spill=project.spill.wrap,
            guard=lambda inner: project.rules.watching(guard.wrap(inner)),
            hooks=lambda inner: hooked(inner, hooks),
        )
        if may_be_hooked(tool, hooks):
            return self.settling(tool, changes)
        return tool

    def settling(self, tool: Tool, changes: Changes) -> Tool:
        """A hook may format the file that was just saved. Neither the next Edit nor /rewind should mind."""

        async def run(call: Call) -> Result:
            result = await tool.run(call)
            access = tool.access(call)
            if result.is_error or access.kind != "write":
                return result
            path = Path(access.target).resolve()
            self.checkpoints.settle(path)
            return annotated(result, redact(changes.report([path]), self.project.keys))

        return replace(tool, run=run)

    def offer(
        self,
        tools: Sequence[Tool],
        spec: Spec,
        policy: Policy,
        hooks: Hooks,
        changes: Changes,
        shell: AgentShell,
    ) -> list[Tool]:
        kept = [tool for tool in tools if spec.allows(tool.name) and not policy.hides(tool.name)]
        if find(kept, "Read"):  # an agent that may not read is not shown changes either
            changes.showable = partial(free_to_read, policy, hooks)
        return deferred([shell.pinning(self.wrap(tool, policy, hooks, changes)) for tool in kept])

    @cached_property
    def classifier(self) -> Classifier:
        def evidence() -> list[Message]:
            replies = [message for message in self.history.messages if message["role"] == "assistant"]
            return [*replies, {"role": "user", "content": [text(words) for words in self.user_words()]}]

        return Classifier(self.project.models.named("light"), self.project.root, evidence)

    def user_named(self, host: str) -> bool:
        words = "\n".join(self.user_words())
        rules = " ".join(rule.specifier for rule in self.project.settings.allow if rule.tool == "WebFetch")
        return bool(re.search(rf"(?i)(?<![\w.-]){re.escape(host)}(?![\w-]|\.\w)", f"{words}\n{rules}"))
