import re

PARTS = re.compile(r"(?:(\d+)d)? *(?:(\d+)h)? *(?:(\d+)m)? *(?:(\d+)s)?")


def parse_duration(text):
    text = text.strip().lower()
    if text.isdecimal():
        return int(text) * 60
    match = PARTS.fullmatch(text)
    if not text or not match:
        raise ValueError(f"not a duration: {text!r}")
    days, hours, minutes, seconds = (int(part or 0) for part in match.groups())
    return days * 86400 + hours * 3600 + minutes * 60 + seconds
