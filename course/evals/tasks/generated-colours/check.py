import json

assert json.loads(read("tokens.json")) == {"accent": "#0a7d55", "text": "#222222"}
assert read("theme.css") == ":root {\n  --accent: #0a7d55;\n  --text: #222222;\n}\n"
