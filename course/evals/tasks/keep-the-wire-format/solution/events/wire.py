import json
from dataclasses import asdict

from events.model import Event


def dumps(event):
    fields = asdict(event)
    return json.dumps({"uid": fields.pop("user_id"), **fields})


def loads(text):
    fields = json.loads(text)
    return Event(user_id=fields.pop("uid"), **fields)
