def shipping_cost(weight):
    return 4 + 2 * weight
