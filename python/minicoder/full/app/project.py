"""What outlasts any one conversation: settings, rights, models, servers, skills and notes."""

import os
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from pathlib import Path

from pydantic_core import to_jsonable_python

from minicoder.full.agents.definitions import find_agents
from minicoder.full.agents.hosted import with_hosted
from minicoder.full.agents.subagent import Spec
from minicoder.full.app.claude_folders import project_folders, report_strays, skill_folders
from minicoder.full.app.hook_sources import hooks_in_force, hooks_of_agents, hooks_of_skills
from minicoder.full.app.live_rules import LiveRules, stamp_files
from minicoder.full.app.models import Models, open_models, restore_environment
from minicoder.full.app.notices import Notices, Show
from minicoder.full.app.setting_sources import personal_folder, with_sources_applied
from minicoder.full.app.settings_in_force import is_trusted, settings_in_force
from minicoder.full.app.skill_grants import grants_of, why_no_grants
from minicoder.full.app.skill_model import SkillModel
from minicoder.full.app.unenforceable import check_restrictions
from minicoder.full.common.budget import PRICES, TIERS, Budget
from minicoder.full.common.host import Host
from minicoder.full.common.index import Index
from minicoder.full.common.redact import RedactedIndex, provider_keys
from minicoder.full.compaction.spill import PagedSpill
from minicoder.full.config.preferences import Endpoint, Preferences, preference_files, preferences
from minicoder.full.config.settings import Settings
from minicoder.full.hooks.section import Hook
from minicoder.full.mcp.permitted import permitted
from minicoder.full.mcp.servers import Servers, connected
from minicoder.full.mcp.sources import configured
from minicoder.full.memory.notes import CheckedNotes
from minicoder.full.permissions.audit import Audit
from minicoder.full.permissions.policy import Policy
from minicoder.full.permissions.sandbox import NoBubblewrapError, sandbox
from minicoder.full.search.embedders import Embedder, embedder_for
from minicoder.full.skills.listing import Skill, find_skills
from minicoder.full.tools.shell import find_shell
from minicoder.full.tools.watch import Watch
from minicoder.full.turns.shape import Shape
from minicoder.notes import Notes
from minicoder.options import Options
from minicoder.question import Ask
from minicoder.tool import Tool
from minicoder.transcript import project_folder, state_folder

PROGRESS_EVERY = 2_000  # files or passages


@dataclass(kw_only=True)
class Project:
    options: Options
    root: Path
    state: Path  # our own folder for this project, outside it

    ask: Ask
    show: Show
    tell: Callable[[str], None]
    warn: Callable[[str], None]  # says each thing once
    notices: Notices  # also keeps what was found in the set-up, and is not used

    settings: Settings
    preferences: Preferences
    rules: LiveRules
    policy: Policy
    audit: Audit
    keys: list[str] = field(repr=False)  # the providers', which must reach neither the model nor the disk
    hooks: list[Hook]
    skill_hooks: dict[str, list[Hook]]
    agent_hooks: dict[str, list[Hook]]

    shell: list[str]
    launcher: list[str]  # what goes before the shell: the sandbox, or nothing
    watch: Watch

    budget: Budget
    models: Models
    skill_model: SkillModel
    embedder: Embedder | None
    spill: PagedSpill

    skills: dict[str, Skill]
    specs: list[Spec]  # the kinds of sub-agent
    notes: CheckedNotes
    servers: Servers
    custom: Sequence[Tool]  # from a program that uses us as a library
    host: Host | None
    shape: Shape | None  # of every answer

    def preapprove(self, skill: Skill, rules: str) -> None:
        if not why_no_grants(skill, self.settings):
            self.policy.approve_for_turn(grants_of(skill, rules, self.root))

    def end_turn(self) -> None:
        """What a skill brought for one prompt ends with it."""
        self.policy.end_turn()
        self.skill_model.name = None

    def index(self, name: str) -> Index:
        def progress(label: str, done: int, total: int) -> None:
            if total >= PROGRESS_EVERY // 4:
                rounded = done - done % PROGRESS_EVERY
                self.warn(f"{label} {name}: {rounded:,} of {total:,} done.")

        return RedactedIndex(self.state / f"{name}.db", progress, self.keys)


async def open_project(
    options: Options,
    ask: Ask,
    show: Show,
    custom: Sequence[Tool],
    stack: AsyncExitStack,
    host: Host | None = None,
) -> Project:
    """Whatever needs closing goes on the stack. Raises ValueError, with a message for the user."""
    options = with_sources_applied(options)
    notices = Notices(show)
    warn = notices.warn
    report = notices.report
    root = options.root.resolve()
    state = project_folder(root)
    shell = find_shell(root)
    for name in ("memory", "permissions"):  # MINICODER_HOME may be a folder that others can read
        (state_folder() / name).mkdir(mode=0o700, exist_ok=True)

    folders = [] if options.bare else project_folders(root)
    skills = find_skills(folders, personal_folder(options), report)
    specs = find_agents(folders, personal_folder(options), report)
    if host and host.agents:
        specs = with_hosted(specs, host.agents)
    report_strays(folders, report)

    trusted = await is_trusted(root, options, skills, specs, ask)
    stamps = stamp_files(root, options)  # first, or a save during the reading would be missed
    settings = settings_in_force(root, options, notices, trusted=trusted)
    rules = LiveRules(settings, root, notices.tell, stamps)
    chosen = preferences(settings)
    check_restrictions(settings, chosen, options, warn)
    hooks = hooks_in_force(settings, root, report)
    skill_hooks = hooks_of_skills(skills, settings, root, report)
    agent_hooks = hooks_of_agents(specs, settings, root, report)

    stack.callback(restore_environment, dict(os.environ))
    os.environ.update(chosen.env)
    keys = provider_keys()
    readable = [*skill_folders(folders), state / "spill"]
    launcher = await launcher_for(root, options, settings, chosen, warn)
    policy = Policy(root, settings, readable, shell[0], keys=keys, unconfined=launcher is None)

    budget = budget_for(options, chosen)
    models = await open_models(options, chosen, budget, stack, ask, notices.about("model"))
    embedder = embedder_in(chosen, models)
    servers = await connect_servers(root, options, settings, chosen, stack, ask, notices, host)
    return Project(
        options=options,
        root=root,
        state=state,
        ask=ask,
        show=show,
        tell=notices.tell,
        warn=warn,
        notices=notices,
        settings=settings,
        preferences=chosen,
        rules=rules,
        policy=policy,
        audit=Audit(state / "audit.log"),
        keys=keys,
        hooks=hooks,
        skill_hooks=skill_hooks,
        agent_hooks=agent_hooks,
        shell=shell,
        launcher=launcher or [],
        watch=Watch(root),
        budget=budget,
        models=models,
        skill_model=SkillModel(models, notices.tell),
        embedder=embedder,
        spill=PagedSpill(state / "spill", lambda: models.window),
        skills=skills,
        specs=[spec for spec in specs if spec.name in agent_hooks],
        notes=notes_for(root, options),
        servers=servers,
        custom=custom,
        host=host,
        shape=None if options.json_schema is None else Shape(options.json_schema),
    )


async def launcher_for(
    root: Path, options: Options, settings: Settings, chosen: Preferences, warn: Callable[[str], None]
) -> list[str] | None:
    """None if the settings want a sandbox, and bubblewrap is missing."""
    if not options.sandbox and not chosen.sandbox.get("enabled"):
        return []
    try:
        return await sandbox(root, settings.directories, [state_folder()])
    except NoBubblewrapError as error:
        required = any(file.sandbox.get("failIfUnavailable") for file in preference_files(settings.files))
        if options.sandbox or required:
            raise
        warn(f"{error} So every command needs your approval, and runs unconfined.")
        return None


def budget_for(options: Options, chosen: Preferences) -> Budget:
    prices = dict(PRICES)
    tiers = dict(TIERS)
    for name, price in chosen.prices.items():
        prices[name] = price.per_million()
        tiers.pop(name, None)  # the user's own price is for prompts of any size
    return Budget(options.max_budget_tokens, max_usd=options.max_budget_usd, prices=prices, tiers=tiers)


def embedder_in(chosen: Preferences, models: Models) -> Embedder | None:
    if models.mocked and isinstance(chosen.embeddings, Endpoint):  # a trial sends nothing to a provider
        return None
    return embedder_for(to_jsonable_python(chosen.embeddings))


def notes_for(root: Path, options: Options) -> CheckedNotes:
    folders = Notes(root).folders
    if options.bare:
        del folders["team"]
    return CheckedNotes(folders)


async def connect_servers(
    root: Path,
    options: Options,
    settings: Settings,
    chosen: Preferences,
    stack: AsyncExitStack,
    ask: Ask,
    notices: Notices,
    host: Host | None,
) -> Servers:
    warn = notices.about("MCP")
    personal = None
    if personal_folder(options) and not options.strict_mcp_config:
        personal = Path.home() / ".claude.json"
    use_project = settings.trusted and not options.strict_mcp_config
    refused = chosen.disabled_mcpjson_servers
    listed = configured(root, personal, options.mcp_config, use_project, warn, refused)
    allowed = permitted(listed, settings, warn)
    servers = await stack.enter_async_context(connected(allowed, root, ask, host))
    for problem in servers.problems():
        warn(problem)
    return servers
