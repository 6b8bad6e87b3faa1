"""Put a recorded run, the script and the styles into one page, and get the run back out."""

import base64
import hashlib
import json
import os
import re
from pathlib import Path
from string import Template

from mock_model.backend import Json

HERE = Path(__file__).parent
SHORTEST_KEY = 16


def without_keys(text: str) -> str:
    """Headers are never recorded, but a tool may have printed a key."""
    for name, value in os.environ.items():
        if name.endswith(("_KEY", "_TOKEN", "_SECRET")) and len(value) >= SHORTEST_KEY:
            text = text.replace(json.dumps(value)[1:-1], "[key removed]")
    return re.sub(rf"(?:\b|(?<=\\[nt]))sk-[\w-]{{{SHORTEST_KEY},}}", "[key removed]", text)


def page(run: Json) -> str:
    html, style, script = ((HERE / f"viewer.{kind}").read_text("utf-8") for kind in ("html", "css", "js"))
    data = without_keys(json.dumps(run, separators=(",", ":")))
    return Template(html).substitute(
        style=style,
        script=script,
        digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        data=data.replace("<", "\\u003c"),  # so that no traced text can end the element that holds it
    )


def run_in(html: str) -> Json:
    run: Json = json.loads(html.partition('id="run">')[2].partition("</script>")[0])
    return run
