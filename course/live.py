"""`--live`: a real provider behind the same loopback server that the mock stands behind."""

from course.stage import Live


def go_live(model: str | None, base_url: str | None, protocol: str | None) -> Live:
    raise NotImplementedError
