def fulfil(inventory, order):
    if any(inventory.level(item) < count for item, count in order.items()):
        return False
    for item, count in order.items():
        inventory.take(item, count)
    return True
