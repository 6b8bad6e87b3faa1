from timing.duration import parse_duration

for text, seconds in {"1h30m": 5400, " 2D 5s ": 172805, "15": 900, "0s": 0, "90m": 5400}.items():
    assert parse_duration(text) == seconds, text
for text in ("", "  ", "30m1h", "1h1h", "1 h", "1h30", "1.5h", "-5m", "h", "3w"):
    assert raises(ValueError, parse_duration, text), text
