from pantry.items import list_items


def count():
    return len(list_items())
