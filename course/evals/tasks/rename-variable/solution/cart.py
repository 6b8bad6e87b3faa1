def total(prices, shipping):
    subtotal = sum(prices)
    return subtotal + shipping
