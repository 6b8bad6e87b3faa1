"""Files that deserve care whatever the rules say, known by their names alone."""

import re
from pathlib import Path

from minicoder.full.permissions.needs import Need, real

SECRET = re.compile(
    r"/(\.(ssh|aws|gnupg|kube)(/.*)?|[^/]*\.(env|pem|key|p12|pfx)|id_(rsa|dsa|ecdsa|ed25519)"
    r"|\.env[._-](?![^/]*(example|sample|template|dist)$)[^/]*|\.(envrc|netrc|npmrc|pypirc|pgpass)"
    r"|(\.|\.git-)?credentials(\.json)?|secrets?\.(json|ya?ml|toml))$",
    re.IGNORECASE | re.DOTALL,
)
# Writing to one of these runs code later, outside any prompt, or changes what the agent may do.
PROTECTED = re.compile(
    r"/\.(git|claude|vscode|idea|husky|ssh|mcp\.json|claude\.json|gitconfig|gitmodules|envrc|profile"
    r"|bash(rc|_profile|_login)|z(shrc|shenv|profile|login)|config/(git|fish))[. ]*(/|$)",
    re.IGNORECASE,
)


def inside(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def secret(need: Need) -> bool:
    return need.kind == "read" and any(map(SECRET.search, (need.target, *need.aliases)))


def protected(need: Need, root: str, sources: list[str]) -> bool:
    """`sources` are the places that the rules themselves come from."""
    target = need.target
    if need.under and (target.count("/") < 2 or inside(root, target) or inside(real(Path.home()), target)):
        return True  # removing a top-level folder, the project or home
    if any(inside(target, each) and not inside(root, each) for each in sources):
        return True
    paths = (path[len(root) :] if inside(path, root) else path for path in (target, *need.aliases))
    return any(map(PROTECTED.search, paths))
