"""When a model is guided, and which files its guide may name."""

from collections.abc import Callable

from minicoder.full.app.project import Project
from minicoder.full.common.redact import redact
from minicoder.full.common.ripgrep import ripgrep
from minicoder.full.guide.guide import Guide
from minicoder.full.permissions.policy import Policy

SMALL_MODEL_PARAMETERS = 5_000_000_000


def guide_for(project: Project, policy: Policy, model_name: Callable[[], str | None]) -> Guide:
    def is_needed() -> bool:
        models = project.models
        parameters = models.connection.window(models.meant_by(model_name())).parameters
        return parameters is not None and parameters < SMALL_MODEL_PARAMETERS

    async def list_files() -> list[str]:
        output = await ripgrep(["--files"], project.root)
        names = [name.removeprefix("./") for name in output.split("\0")[:-1]]
        return sorted(redact(name, project.keys) for name in names if policy.visible(project.root / name))

    return Guide(str(project.root), is_needed, list_files)
