"""What outlasts any one conversation: settings, rights, models, servers, skills and notes."""

import os
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from pathlib import Path

from pydantic_core import to_jsonable_python

from minicoder.events import Event, Notice
from minicoder.full.agents.definitions import find_agents
from minicoder.full.app.hook_sources import hooks_in_force, hooks_of_skills, require_guards
from minicoder.full.app.inherited import inherit
from minicoder.full.app.live_rules import LiveRules, stamp_files
from minicoder.full.app.models import Models, restore_environment
from minicoder.full.app.unenforceable import check_restrictions
from minicoder.full.common.budget import PRICES, Budget
from minicoder.full.common.index import Index
from minicoder.full.common.redact import RedactedIndex, provider_keys
from minicoder.full.compaction.spill import PagedSpill
from minicoder.full.config.preferences import Endpoint, Preferences, check_mode, preferences
from minicoder.full.config.rule_text import parse_rules
from minicoder.full.config.settings import Settings, load_settings
from minicoder.full.mcp.permitted import permitted
from minicoder.full.mcp.servers import connected
from minicoder.full.mcp.sources import configured
from minicoder.full.memory.notes import CheckedNotes
from minicoder.full.permissions.audit import Audit
from minicoder.full.permissions.policy import Policy
from minicoder.full.permissions.sandbox import sandbox
from minicoder.full.permissions.trust import ask_trust
from minicoder.full.search.embedders import embedder_for
from minicoder.full.skills.listing import Skill, find_skills
from minicoder.full.tools.shell import find_shell
from minicoder.full.tools.watch import Watch
from minicoder.instructions import user_folder
from minicoder.notes import Notes
from minicoder.options import Options
from minicoder.question import Ask
from minicoder.tool import Call, Tool
from minicoder.transcript import project_folder, state_folder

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
        self.root = self.options.root.resolve()
        self.state, self.shell = project_folder(self.root), find_shell(self.root)
        self.watch = Watch(self.root)
        for name in ("memory", "permissions"):  # MINICODER_HOME may be a folder that others can read
            (state_folder() / name).mkdir(mode=0o700, exist_ok=True)
        self.find_extensions()
        await self.read_settings(stack)
        await self.set_rights()
        await self.start_models(stack)
        await self.connect_servers(stack)

    async def read_settings(self, stack: AsyncExitStack) -> None:
        trusted = await self.trusted()
        stamps = stamp_files(self.root, self.options)  # first, or a save during the reading would be missed
        self.settings = self.load_settings(trusted)
        self.rules = LiveRules(self.settings, self.root, self.options, self.tell, stamps)
        self.preferences = preferences(self.settings)
        check_restrictions(self.settings, self.preferences, self.options, self.warn)
        self.hooks = hooks_in_force(self.settings, self.root, self.warn)
        self.skill_hooks = hooks_of_skills(self.skills, self.warn)
        stack.callback(restore_environment, dict(os.environ))
        os.environ.update(self.preferences.env)
        self.keys = provider_keys()

    async def set_rights(self) -> None:
        readable = [user_folder() / "skills", self.state / "spill"]
        self.policy = Policy(self.root, self.settings, readable, self.shell[0], keys=self.keys)
        self.audit = Audit(self.state / "audit.log")
        self.launcher: list[str] = []
        if self.options.sandbox or self.preferences.sandbox.get("enabled"):
            self.launcher = await sandbox(self.root, self.settings.directories, [state_folder()])

    async def start_models(self, stack: AsyncExitStack) -> None:
        options, embeddings = self.options, self.preferences.embeddings
        prices = {name: price.per_million() for name, price in self.preferences.prices.items()}
        self.budget = Budget(
            options.max_budget_tokens, max_usd=options.max_budget_usd, prices={**PRICES, **prices}
        )
        self.models = Models(options, self.preferences, self.budget, stack)
        await self.models.start(self.ask, self.warn)
        if self.models.mocked and isinstance(embeddings, Endpoint):  # a trial sends nothing to a provider
            embeddings = None
        self.embedder = embedder_for(to_jsonable_python(embeddings))

    def find_extensions(self) -> None:
        own = None if self.options.bare else self.root / ".claude"
        self.skills = find_skills(own, user_folder(), self.warn)
        self.specs = find_agents(own, user_folder(), self.warn)
        self.notes = CheckedNotes(Notes(self.root).folders)
        if self.options.bare:
            del self.notes.folders["team"]
        self.spill = PagedSpill(self.state / "spill", lambda: self.models.window)

    async def connect_servers(self, stack: AsyncExitStack) -> None:
        personal, trusted = Path.home() / ".claude.json", self.settings.trusted
        refused = self.preferences.disabled_mcpjson_servers
        files, bare = self.options.mcp_config, self.options.bare
        servers = configured(self.root, personal, files, trusted, self.warn, refused, bare=bare)
        servers = permitted(servers, self.settings, self.warn)
        self.servers = await stack.enter_async_context(connected(servers, self.root, self.ask))
        for problem in self.servers.problems():
            self.warn(problem)

    async def trusted(self) -> bool:
        if self.options.bare and self.options.trust_project:
            raise ValueError("--bare leaves out what --trust-project switches on. Choose one.")
        if self.options.bare or self.options.trust_project:
            return self.options.trust_project
        wishes = []
        for name, skill in self.skills.items():
            for key in ("allowed-tools", "hooks"):
                if skill.fields.get(key) and not skill.path.is_relative_to(user_folder()):
                    wishes.append(f"/{name}: {key} {skill.fields[key]}")
        return await ask_trust(self.root, state_folder(), self.ask, wishes)

    def read_files(self, *, trusted: bool) -> Settings:
        extra, bare = self.options.settings, self.options.bare
        settings = load_settings(self.root, trusted, state_folder(), extra, Preferences, bare=bare)
        if not bare:
            inherit(settings, self.root)
        return settings

    def load_settings(self, trusted: bool) -> Settings:
        settings = self.read_files(trusted=trusted)
        if settings.held_back:
            require_guards(settings, self.read_files(trusted=True), self.root)
        allowed = parse_rules(" ".join(self.options.allowed_tools))
        if not settings.managed_rules_only:
            settings.allow += allowed
        elif allowed:
            self.warn("Ignored --allowedTools: the managed settings have allowManagedPermissionRulesOnly.")
        settings.deny += parse_rules(" ".join(self.options.disallowed_tools))
        for folder in (each.expanduser().resolve() for each in self.options.add_dir):
            if not folder.is_dir():
                raise ValueError(f"--add-dir: {folder} is not a folder.")
            settings.directories.append(folder)
        settings.mode = self.options.permission_mode or settings.mode
        check_mode(settings, settings.mode)
        for warning in settings.warnings:
            self.warn(warning)
        if settings.held_back:
            self.warn(
                "This folder is not trusted, so only its deny and ask rules apply. See --trust-project."
            )
        return settings

    def trusts(self, skill: Skill) -> bool:
        return self.settings.trusted or skill.path.is_relative_to(user_folder())

    def preapprove(self, skill: Skill, rules: str) -> None:
        if self.trusts(skill) and not self.settings.managed_rules_only:
            self.policy.approve_for_turn(rules)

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

        return RedactedIndex(self.state / f"{name}.db", progress, self.keys)
