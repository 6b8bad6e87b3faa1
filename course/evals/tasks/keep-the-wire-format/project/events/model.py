from dataclasses import dataclass


@dataclass
class Event:
    uid: int
    action: str
    uuid: str = ""
