PRICES = {"desk": 200, "lamp": 40}


def slow_lookup(item):
    return PRICES[item]
