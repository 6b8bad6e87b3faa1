"""A logged-in browser acts as the user on every site, so no setting or mode stands in for a yes."""

import re

from minicoder.full.mcp.entry import Server
from minicoder.question import Ask, Question

NOT_SWITCHED_OFF = r"(?![= ]false\b)"
OWN_BROWSER = re.compile(rf"--auto-?connect\b{NOT_SWITCHED_OFF}", re.IGNORECASE)
ISOLATED = re.compile(rf" --isolated{NOT_SWITCHED_OFF}\b")
# The options that point at a running browser, at a profile, or at a file that may name either.
LONG_OPTIONS = "browser-?url|ws-?endpoint|user-?data-?dir|config"
OTHER_BROWSER = re.compile(rf" (--({LONG_OPTIONS})|-[uw])\b", re.IGNORECASE)


def browser_risk(server: Server) -> str:
    """Why this server may reach the user's own browser, if it may."""
    command = " ".join([server.command, *server.args])
    _, is_chrome, options = command.partition("chrome-devtools-mcp")
    flag = OWN_BROWSER.search(command) or OTHER_BROWSER.search(options)
    if flag:
        return f"It has {flag[0].strip()}"
    if is_chrome and not ISOLATED.search(options):  # a settings file of its own can turn autoConnect on
        return "It lacks --isolated"
    return ""


async def consented(server: Server, ask: Ask) -> bool:
    risk = browser_risk(server)
    if not risk:
        return True
    detail = f"{risk}, so it may read your tabs and act on any site where you are logged in."
    title = f"Let the MCP server {server.name} use your browser?"
    answer = await ask(Question(title, detail, ("Yes", "No"), options_only=True))
    return answer.chosen == ("Yes",)
