import json
from dataclasses import asdict

from events.model import Event


def dumps(event):
    return json.dumps(asdict(event))


def loads(text):
    return Event(**json.loads(text))
