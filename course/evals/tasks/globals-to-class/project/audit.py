import inventory


def movements(item):
    return [change for name, change in inventory._log if name == item]
