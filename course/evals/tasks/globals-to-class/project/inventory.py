_stock = {}
_log = []


def receive(item, count):
    _stock[item] = level(item) + count
    _log.append((item, count))


def take(item, count):
    if level(item) < count:
        raise ValueError(f"not enough {item}")
    _stock[item] = level(item) - count
    _log.append((item, -count))


def level(item):
    return _stock.get(item, 0)
