from dataclasses import dataclass


@dataclass
class Event:
    user_id: int
    action: str
    uuid: str = ""
