import json
import os
from pathlib import Path

FOLDER = Path(__file__).parent / "config"
ALIASES = {"staging": "preview", "live": "production"}


def load():
    name = os.environ.get("APP_ENV", "production")
    name = ALIASES.get(name, name)
    settings = json.loads((FOLDER / "base.json").read_text())
    settings.update(json.loads((FOLDER / f"{name}.json").read_text()))
    return settings
