"""Files that deserve care whatever the rules say, known by their names alone."""

import re
from pathlib import Path

from minicoder.full.permissions.needs import Need, real

SECRET = re.compile(
    r"""/(
        \.(ssh|aws|gnupg|kube)(/.*)?                           # folders of keys
      | [^/]*\.(env|pem|key|p12|pfx)                           # known by their endings
      | id_(rsa|dsa|ecdsa|ed25519)                             # private SSH keys
      | \.env[._-](?![^/]*(example|sample|template|dist)$)[^/]*  # .env.local, but not .env.example
      | \.(envrc|netrc|npmrc|pypirc|pgpass)                    # settings that hold passwords
      | (\.|\.git-)?credentials(\.json)?
      | secrets?\.(json|ya?ml|toml)
    )$""",
    re.IGNORECASE | re.DOTALL | re.VERBOSE,
)
# Writing to one of these runs code later, outside any prompt, or changes what the agent may do.
PROTECTED = re.compile(
    r"""/\.(
        git|gitconfig|gitmodules|husky|config/git
      | claude|claude\.json|mcp\.json
      | vscode|idea|ssh
      | envrc|profile|bash(rc|_profile|_login)|z(shrc|shenv|profile|login)|config/fish  # a shell's start
    )
    [. ]*  # Windows drops these from the end of a name
    (/|$)""",
    re.IGNORECASE | re.VERBOSE,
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
    for path in (target, *need.aliases):
        if inside(path, root):
            path = path.removeprefix(root)  # the project itself may lie under such a name
        if PROTECTED.search(path):
            return True
    return False
