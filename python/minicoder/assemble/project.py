"""What outlasts any one conversation: settings, rights, models, servers, skills and notes."""

import os
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path

from pydantic_core import to_jsonable_python

from minicoder.agents.definitions import find_agents
from minicoder.assemble.models import Models, restore_environment
from minicoder.budget import PRICES, Budget
from minicoder.events import Event, Notice
from minicoder.folders import project_folder, state_folder
from minicoder.index import Index
from minicoder.instructions import user_folder
from minicoder.mcp.servers import connected
from minicoder.mcp.sources import configured
from minicoder.options import Options
from minicoder.permissions.guard import Audit
from minicoder.permissions.heredocs import without_heredoc
from minicoder.permissions.policy import Policy
from minicoder.permissions.sandbox import sandbox
from minicoder.permissions.thorough import thoroughly
from minicoder.permissions.trust import ask_trust, repository_root
from minicoder.preferences import Endpoint, Preferences, check_mode, preferences
from minicoder.question import Ask
from minicoder.redact import RedactedIndex, provider_keys
from minicoder.search.embedders import embedder_for
from minicoder.settings import Rule, Settings, load_settings, parse_rule, parse_rules, read_file
from minicoder.skills.listing import Skill, find_skills
from minicoder.tool import Call, Tool
from minicoder.tools.shell import find_shell
from minicoder.tools.watch import Watch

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
        self.state, self.shell = project_folder(self.root), find_shell()
        self.watch = Watch(self.root)
        for name in ("memory", "permissions"):  # MINICODER_HOME may be a folder that others can read
            (state_folder() / name).mkdir(mode=0o700, exist_ok=True)
        self.find_extensions()
        await self.read_settings(stack)
        await self.set_rights()
        await self.start_models(stack)
        await self.connect_servers(stack)

    async def read_settings(self, stack: AsyncExitStack) -> None:
        grants = [
            f"/{name}: allowed-tools {skill.fields['allowed-tools']}"
            for name, skill in self.skills.items()
            if skill.fields.get("allowed-tools") and not skill.path.is_relative_to(user_folder())
        ]
        trusted = self.options.trust_project or await ask_trust(self.root, state_folder(), self.ask, grants)
        self.settings = self.load_settings(trusted)
        self.preferences = preferences(self.settings)
        stack.callback(restore_environment, dict(os.environ))
        os.environ.update(self.preferences.env)
        self.keys = provider_keys()

    async def set_rights(self) -> None:
        readable = [user_folder() / "skills", self.state / "spill"]
        self.policy = Policy(self.root, self.settings, readable, self.shell[0], thoroughly, without_heredoc)
        self.audit = Audit(self.state / "audit.log")
        self.launcher: list[str] = []
        if self.options.sandbox or self.preferences.sandbox.get("enabled"):
            self.launcher = await sandbox(self.root, self.settings.directories, [state_folder()])

    async def start_models(self, stack: AsyncExitStack) -> None:
        options, embeddings = self.options, self.preferences.embeddings
        prices = {name: price.per_million() for name, price in self.preferences.prices.items()}
        self.budget = Budget(options.max_budget_tokens, options.max_budget_usd, {**PRICES, **prices})
        self.models = Models(options, self.preferences, self.budget, stack)
        await self.models.start(self.ask, self.warn)
        if self.models.mocked and isinstance(embeddings, Endpoint):  # a trial sends nothing to a provider
            embeddings = None
        self.embedder = embedder_for(to_jsonable_python(embeddings))

    def find_extensions(self) -> None:
        self.skills = find_skills(self.root / ".claude", user_folder(), self.warn)
        self.specs = find_agents(self.root / ".claude", user_folder(), self.warn)
        self.notes = {
            "user": state_folder() / "memory",
            "project": self.state / "memory",
            "team": self.root / ".minicoder" / "memory",
        }

    async def connect_servers(self, stack: AsyncExitStack) -> None:
        personal, trusted = Path.home() / ".claude.json", self.settings.trusted
        refused = self.preferences.disabled_mcpjson_servers
        servers = configured(self.root, personal, self.options.mcp_config, trusted, self.warn, refused)
        self.servers = await stack.enter_async_context(connected(servers, self.root, self.ask))
        for problem in self.servers.problems():
            self.warn(problem)

    def load_settings(self, trusted: bool) -> Settings:
        settings = load_settings(self.root, trusted, state_folder(), self.options.settings, Preferences)
        inherit_limits(settings, self.root)
        settings.allow += parse_rules(" ".join(self.options.allowed_tools))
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

    def preapprove(self, skill: Skill, rules: str) -> None:
        if self.settings.trusted or skill.path.is_relative_to(user_folder()):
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


def inherit_limits(settings: Settings, root: Path) -> None:
    """Starting in a subfolder must not shed the deny and ask rules of the repository around it."""
    top = repository_root(root)
    for folder in (each for each in root.parents if each.is_relative_to(top)):
        for path in (folder / ".claude" / name for name in ("settings.json", "settings.local.json")):
            if file := read_file(path):
                settings.deny += [rule for text in file.permissions.deny for rule in anchored(text, folder)]
                settings.ask += [rule for text in file.permissions.ask for rule in anchored(text, folder)]
                if file.hooks:
                    settings.warnings.append(f"The hooks in {path} run only if you start in {folder}.")


def anchored(text: str, folder: Path) -> list[Rule]:
    """A rule about a relative path goes on covering that path in the folder that it was written for."""
    rule = parse_rule(text, folder)
    if rule.tool not in ("Read", "Edit", "Write", "Grep", "Glob") or rule.specifier[:1] in ("", "/", "~"):
        return [rule]
    return [rule, replace(rule, specifier=f"/{rule.specifier.removeprefix('./')}")]
