"""What outlasts any one conversation: settings, rights, models, servers, skills and notes."""

import os
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from pathlib import Path

from pydantic_core import to_jsonable_python

from minicoder.agents.definitions import find_agents
from minicoder.assemble.models import Models
from minicoder.budget import PRICES, Budget
from minicoder.events import Event, Notice
from minicoder.folders import project_folder, state_folder
from minicoder.index import Index
from minicoder.instructions import user_folder
from minicoder.mcp.servers import connected
from minicoder.mcp.sources import configured
from minicoder.options import Options
from minicoder.permissions.guard import Audit
from minicoder.permissions.policy import Policy
from minicoder.permissions.sandbox import sandbox
from minicoder.permissions.thorough import thoroughly
from minicoder.permissions.trust import ask_trust
from minicoder.preferences import Preferences, preferences
from minicoder.question import Ask
from minicoder.redact import provider_keys
from minicoder.search.embedders import embedder_for
from minicoder.settings import Settings, load_settings, parse_rules
from minicoder.skills.listing import find_skills
from minicoder.tool import Call, Tool
from minicoder.tools.shell import find_shell

PROGRESS_EVERY = 2_000  # files or passages


@dataclass
class Project:
    options: Options
    ask: Ask
    show: Callable[[Event, Call | None], None]  # for events that belong to no run, or to a sub-agent's
    custom: Sequence[Tool] = ()
    warned: set[str] = field(default_factory=set)

    async def open(self, stack: AsyncExitStack) -> None:
        """Whatever needs closing goes on the stack. Raises ValueError, with a message for the user."""
        self.root = root = self.options.root.resolve()
        self.state, self.shell, user = project_folder(root), find_shell(), user_folder()
        trusted = self.options.trust_project or await ask_trust(root, state_folder(), self.ask)
        self.settings = settings = self.load_settings(trusted)
        stack.callback(restore_environment, dict(os.environ))
        self.preferences = preferences(settings)
        os.environ.update(self.preferences.env)
        self.keys = provider_keys()
        self.policy = Policy(
            root, settings, [user / "skills", self.state / "spill"], self.shell[0], thoroughly
        )
        self.audit = Audit(self.state / "audit.log")
        self.launcher = (
            await sandbox(root, settings.directories, [state_folder()]) if self.options.sandbox else []
        )
        self.skills = find_skills(root / ".claude", user, self.warn)
        self.specs = find_agents(root / ".claude", user, self.warn)
        self.embedder = embedder_for(to_jsonable_python(self.preferences.embeddings))
        self.notes = {
            "user": state_folder() / "memory",
            "project": self.state / "memory",
            "team": root / ".minicoder" / "memory",
        }
        prices = {name: price.per_million() for name, price in self.preferences.prices.items()}
        self.budget = Budget(
            self.options.max_budget_tokens, self.options.max_budget_usd, {**PRICES, **prices}
        )
        self.models = Models(self.options, self.preferences, self.budget, stack)
        await self.models.start(self.ask)
        servers = configured(root, Path.home() / ".claude.json", self.options.mcp_config, trusted, self.warn)
        self.servers = await stack.enter_async_context(connected(servers, root, self.ask))
        for problem in self.servers.problems():
            self.warn(problem)

    def load_settings(self, trusted: bool) -> Settings:
        settings = load_settings(self.root, trusted, state_folder(), self.options.settings, Preferences)
        settings.allow += parse_rules(" ".join(self.options.allowed_tools))
        settings.deny += parse_rules(" ".join(self.options.disallowed_tools))
        settings.directories += [folder.resolve() for folder in self.options.add_dir]
        settings.mode = self.options.permission_mode or settings.mode
        for warning in settings.warnings:
            self.warn(warning)
        if settings.held_back:
            self.warn(
                "This folder is not trusted, so only its deny and ask rules apply. See --trust-project."
            )
        return settings

    def tell(self, words: str) -> None:
        self.show(Notice(words), None)

    def warn(self, words: str) -> None:
        """Once only: every sub-agent reads the same files, and would find the same faults."""
        if words not in self.warned:
            self.warned.add(words)
            self.tell(words)

    def index(self, name: str) -> Index:
        def progress(label: str, done: int, total: int) -> None:
            if total >= PROGRESS_EVERY // 4:
                self.warn(f"{label} {name}: {done // PROGRESS_EVERY * PROGRESS_EVERY:,} of {total:,} done.")

        return Index(self.state / f"{name}.db", progress)


def restore_environment(before: dict[str, str]) -> None:
    for name in os.environ.keys() - before.keys():
        del os.environ[name]
    os.environ.update(before)
