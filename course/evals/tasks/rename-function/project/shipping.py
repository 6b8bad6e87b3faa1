def calc(weight):
    return 4 + 2 * weight
