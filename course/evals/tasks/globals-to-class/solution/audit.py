def movements(inventory, item):
    return [change for name, change in inventory.log if name == item]
