"""Servers from npm, and a real browser. Run with `-m node`."""

import json
import os
import re
import shutil
import subprocess
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from minicoder.full.mcp.deferred import deferred
from minicoder.full.mcp.entry import Server
from minicoder.full.mcp.servers import connected
from minicoder.full.mcp.sources import parse_servers
from minicoder.question import nobody
from tests.mcp.peers import REPOSITORY, through_the_loop, until
from tests.support import call

pytestmark = [pytest.mark.node, pytest.mark.timeout(600)]

MANUAL = REPOSITORY / "docs" / "reference" / "mcp.md"
# The server takes no host, and would listen on every interface.
ON_LOOPBACK = """
const {Server} = require("net"), listen = Server.prototype.listen;
Server.prototype.listen = function () {
  const tell = () => require("fs").writeFileSync("port", `${this.address().port}`);
  return listen.call(this, 0, "127.0.0.1", tell);
};"""
PAGE = "<title>Till</title><button onclick=\"this.textContent = 'Paid ' + 6 * 7\">Pay</button>"
QUIET = ["disable-gpu", "disable-quic", "disable-background-networking", "disable-component-update"]


def recipe():
    block = re.search(r"## A browser.*?```json(.*?)```", MANUAL.read_text("utf-8"), re.DOTALL)[1]
    return parse_servers(json.loads(block)["mcpServers"], MANUAL)[0]


@pytest.fixture(scope="module")
def modules(tmp_path_factory):
    folder = tmp_path_factory.mktemp("npm")
    packages = ["@modelcontextprotocol/server-everything@2026.8.31", recipe().args[1]]
    subprocess.run([shutil.which("npm"), "install", "--no-audit", "--prefix", folder, *packages], check=True)
    return folder / "node_modules"


async def use_everything(server, root):
    async with connected([server], root, nobody) as mcp:
        assert not mcp.problems()
        total, image, listing = await through_the_loop(
            mcp.tools,
            call("mcp__all__get-sum", a=2, b=40),
            call("mcp__all__get-tiny-image"),
            call("mcp__all__resources"),
        )
        assert "42" in total.text and image.images[0]["source"]["media_type"] == "image/png"
        uri = json.loads(listing.text.splitlines()[0])["uri"]
        (resource,) = await through_the_loop(mcp.tools, call("mcp__all__resources", uri=uri))
        assert not resource.is_error and "Everything" in resource.text
        prompt = next(each for each in mcp.prompts if each.name == "mcp__all__args-prompt")
        assert "Lisbon" in (await prompt.expand("Lisbon"))[0]["text"]


async def test_everything_over_stdio(modules, root):
    script = str(modules / "@modelcontextprotocol/server-everything/dist/index.js")
    await use_everything(Server(name="all", command="node", args=[script, "stdio"]), root)


@pytest.mark.parametrize(("kind", "mode", "path"), [("http", "streamableHttp", "mcp"), ("sse", "sse", "sse")])
async def test_everything_over_http(modules, root, kind, mode, path):
    (root / "loopback.cjs").write_text(ON_LOOPBACK)
    script, port = modules / "@modelcontextprotocol/server-everything/dist/index.js", root / "port"
    with subprocess.Popen(["node", "-r", "./loopback.cjs", script, mode], cwd=root) as node:
        try:
            await until(lambda: port.exists() and port.read_text())
            url = f"http://127.0.0.1:{port.read_text()}/{path}"
            await use_everything(Server(name="all", type=kind, url=url), root)
        finally:
            node.kill()


@pytest.fixture
def page(root):
    (root / "index.html").write_text(PAGE)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=root)) as web:
        threading.Thread(target=web.serve_forever).start()
        yield f"http://127.0.0.1:{web.server_port}/"
        web.shutdown()


async def test_the_browser_recipe(modules, root, page):
    browser = shutil.which("chromium") or shutil.which("google-chrome") or pytest.skip("needs Chromium")
    flags = QUIET + (["no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else [])
    here = ["--headless", f"--executablePath={browser}", *(f"--chromeArg=--{flag}" for flag in flags)]
    args = ["--offline", *recipe().args, *here]
    async with connected([recipe().model_copy(update={"args": args})], modules.parent, nobody) as mcp:
        assert not mcp.problems()
        tools = deferred(mcp.tools)

        async def do(name, **arguments):
            order = call("ToolCall", name=f"mcp__browser__{name}", arguments=arguments)
            (result,) = await through_the_loop(tools, order)
            assert not result.is_error, result.text
            return result

        (found,) = await through_the_loop(tools, call("ToolSearch", query="take a screenshot"))
        assert json.loads(found.text.splitlines()[0])["name"] == "mcp__browser__take_screenshot"
        tab = int(re.search(r"(\d+): .*\[selected\]", (await do("new_page", url=page)).text)[1])
        button = re.search(r'uid=(\S+) button "Pay"', (await do("take_snapshot", pageId=tab)).text)[1]
        await do("click", pageId=tab, uid=button)
        assert "Paid 42" in (await do("take_snapshot", pageId=tab)).text
        assert (await do("take_screenshot", pageId=tab)).images
