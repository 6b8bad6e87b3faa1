"""When a model is guided, and what its guide may know of the project."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from minicoder.events import Events
from minicoder.full.app.briefing import read_system_prompt
from minicoder.full.app.project import Project
from minicoder.full.common.encoding import to_utf8
from minicoder.full.common.redact import redact
from minicoder.full.common.ripgrep import ripgrep
from minicoder.full.permissions.policy import Policy
from minicoder.full.tools.files import load
from minicoder.full.tools.splice import restyle
from minicoder.model import Model, Request

if TYPE_CHECKING:
    from minicoder.full.guide.files import Files

SMALL_MODEL_PARAMETERS = 5_000_000_000
MAX_FILES = 5000
GUIDED = "This model is small, so it is guided step by step. --guide off gives it all the tools instead."


def needs_a_guide(project: Project, model_name: str | None) -> bool:
    """The server has been asked about the model by now, to learn its window."""
    if project.options.guide != "auto":
        return project.options.guide == "on"
    models = project.models
    parameters = models.connection.window(models.meant_by(model_name)).parameters
    return parameters is not None and parameters < SMALL_MODEL_PARAMETERS


def guided_if_small(
    model: Model,
    project: Project,
    policy: Policy,
    model_name: Callable[[], str | None],
    role: str,
    steering: Callable[[], list[str]] = list,
) -> Model:
    @cache
    def guide(system: str, _endpoint: tuple[str, str]) -> Model:
        """Each model has its own, since a guide that has given up stays so."""
        from minicoder.full.guide.guide import Guide  # a capable model never needs it

        if project.options.guide == "auto":
            project.tell(GUIDED)
        rules, _ = read_system_prompt(system)
        return Guide(
            model,
            list_files=partial(visible_files, project, policy),
            holds=holds,
            role=redact(role, project.keys),
            rules="\n\n".join(rules.values()),
            tell=project.tell,
            may_change=lambda: "plan" not in policy.modes(),
            steering=steering,
        )

    def stream(request: Request) -> Events:
        if request.tools and needs_a_guide(project, model_name()):
            models = project.models
            endpoint = (models.connection.endpoint.base_url, models.meant_by(model_name()))
            return guide(request.system, endpoint)(request)
        return model(request)

    return stream


def holds(path: Path, text: str) -> bool:
    try:
        data = to_utf8(load(path))
        return restyle(text, like=data) == data
    except (OSError, ValueError):
        return False


async def visible_files(project: Project, policy: Policy) -> "Files":
    from minicoder.full.guide.files import Files

    if policy.hides("Glob"):  # the user does not want the files listed
        return Files(project.root, [])
    try:
        output = await ripgrep(["--files"], project.root)
    except ValueError:  # far too many; the model can still have those that the prompt names
        return Files(project.root, [])
    nearest_first = sorted(output.split("\0")[:-1], key=lambda found: found.count("/"))
    names = []
    for found in nearest_first[:MAX_FILES]:
        name = found.removeprefix("./")
        if policy.visible(project.root / name):
            names.append(redact(name, project.keys))
    return Files(project.root, names)
