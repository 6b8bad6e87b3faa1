"""Find secrets in text and put a placeholder where they were."""

import re
from collections.abc import Callable, Iterable
from typing import Any

SHORTEST_KEY = 16  # hiding a dummy such as "ollama" would only garble the text
# Each is in two parts, so that the agent can still edit this file.
KEY_HIDDEN = "[provider key" + " hidden]"
PASSWORD_HIDDEN = "[password" + " hidden]"

# What stands between :// and @.
URL_LOGIN = re.compile(r"""(?<=://)[^\s/"'`<>\\]+(?=@)""")
SECRET_PARAMETER = r"[?&](?:password|access_token|private_token)="
PARAMETER_VALUE = r"""[^\s&#"'`<>\\]+"""
URL_PARAMETER = re.compile(f"({SECRET_PARAMETER})({PARAMETER_VALUE})", re.IGNORECASE)
PORT_AND_MORE = re.compile(r"\d{1,5}[?#,;|)]")  # as in http://host:80?to=me@example.com
STAND_IN = re.compile(
    r"""
      [$\#]?\{.*                       # {password}, ${PASSWORD} or #{password}
    | [$%]\(.*                         # $(command) or %(password)s
    | \$[A-Z_][A-Z_\d]* | \$[a-z_]+    # a shell's variable
    | %s | %[A-Z_]+%                   # a format, or a variable of Windows
    | \*+ | (?i:pass|password)         # as documentation writes it
    """,
    re.VERBOSE,
)
TOKEN = re.compile(r"[\w-]{20,}", re.ASCII)
WORD = re.compile(r"[a-z]{0,20}(?:[A-Z][a-z]{2,20})*\d{0,4}")  # such as cube, foldingCube or cube2
KEY_SHAPED = re.compile(
    r"""
    (?: (?<![A-Za-z0-9])  # not the end of a word such as "task-",
      | (?<=\\[nrt]) | (?<=\\u[0-9a-f]{4}) | (?<=%[0-9A-F]{2}) | (?<=\dm)  # but an escape or colour may end
    )
    (?:sk-|gsk_|xai-|hf_|AIza|gh[opsu]_|github_pat_|glpat-) [\w-]{16,}
    """,
    re.VERBOSE | re.ASCII,
)


def hide_keys(words: str, keys: Iterable[str], placeholder: str = KEY_HIDDEN) -> str:
    for key in keys:
        if len(key) >= SHORTEST_KEY:
            words = words.replace(key, placeholder)
    return words


def hide_lookalikes(words: str, placeholder: str) -> str:
    """Keys whose value we were not told, going by how their makers begin them."""

    def hide(found: re.Match[str]) -> str:
        return placeholder if is_token(found[0]) else found[0]

    return KEY_SHAPED.sub(hide, words)


def is_token(name: str) -> bool:
    """Long and random, unlike a name that is made of words, such as sk-folding-cube-wrapper."""
    if not TOKEN.fullmatch(name):
        return False
    return not all(WORD.fullmatch(part) for part in re.split("[-_]", name))


def hide_passwords(words: str) -> str:
    """In URLs. A variable that stands in for a password is code, and stays."""
    return URL_PARAMETER.sub(hide_parameter, URL_LOGIN.sub(hide_login, words))


def hide_login(found: re.Match[str]) -> str:
    user, colon, password = found[0].partition(":")
    if PORT_AND_MORE.match(password) or user.startswith("["):  # that was a host, not a login
        return found[0]
    if is_token(user):  # git hosts take a token in place of the name
        return PASSWORD_HIDDEN
    if password and not STAND_IN.fullmatch(password):
        return user + colon + PASSWORD_HIDDEN
    return found[0]


def hide_parameter(found: re.Match[str]) -> str:
    name, value = found.groups()
    if STAND_IN.fullmatch(value) or found.string.startswith((KEY_HIDDEN, PASSWORD_HIDDEN), found.start(2)):
        return found[0]
    return name + PASSWORD_HIDDEN


def in_every_string(value: Any, change: Callable[[str], str]) -> Any:
    """A copy of JSON data. Its strings are searched one by one, since escaping would disguise them."""
    if isinstance(value, str):
        return change(value)
    if isinstance(value, list):
        return [in_every_string(each, change) for each in value]
    if isinstance(value, dict):
        return {change(name): in_every_string(each, change) for name, each in value.items()}
    return value
