from pantry.items import fetch_all


def count():
    return len(fetch_all())
