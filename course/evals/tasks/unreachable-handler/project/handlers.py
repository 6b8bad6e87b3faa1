def on_list():
    return "3 items"


def on_show():
    return "item 1"


def on_purge():
    return "purged"


def on_archive():
    return on_backup() + ", archived"


def on_backup():
    return "backed up"


def on_sync():
    return "in sync"


def on_unknown():
    return "no such command"
