def total(prices, shipping):
    tmp = sum(prices)
    return tmp + shipping
