from inventory import level, take


def fulfil(order):
    if any(level(item) < count for item, count in order.items()):
        return False
    for item, count in order.items():
        take(item, count)
    return True
