"""Put a recorded run, the script and the styles into one page, and get the run back out."""

import base64
import hashlib
import json
import os
from collections.abc import Sequence
from pathlib import Path
from string import Template

from minicoder.full.common.blanking import hide_keys, hide_lookalikes, hide_passwords, in_every_string
from mock_model.backend import Json

HERE = Path(__file__).parent
REMOVED = "[key removed]"


def without_secrets(run: Json, keys: Sequence[str]) -> Json:
    """Headers are never recorded, but a tool may have printed a key."""
    exported = [value for name, value in os.environ.items() if name.endswith(("_KEY", "_TOKEN", "_SECRET"))]

    def blank(words: str) -> str:
        words = hide_keys(words, [*keys, *exported], REMOVED)
        return hide_lookalikes(hide_passwords(words), REMOVED)

    blanked: Json = in_every_string(run, blank)
    return blanked


def page(run: Json, keys: Sequence[str] = ()) -> str:
    html, style, script = ((HERE / f"viewer.{kind}").read_text("utf-8") for kind in ("html", "css", "js"))
    data = json.dumps(without_secrets(run, keys), separators=(",", ":"))
    return Template(html).substitute(
        style=style,
        script=script,
        digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        data=data.replace("<", "\\u003c"),  # so that no traced text can end the element that holds it
    )


def run_in(html: str) -> Json:
    run: Json = json.loads(html.partition('id="run">')[2].partition("</script>")[0])
    return run
