import json
from pathlib import Path

tokens = json.loads(Path("tokens.json").read_text())
lines = [f"  --{name}: {value};\n" for name, value in tokens.items()]
Path("theme.css").write_text(":root {\n" + "".join(lines) + "}\n")
