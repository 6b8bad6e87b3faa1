from decimal import ROUND_HALF_UP, Decimal


def cents(amount):
    return int((Decimal(str(amount)) * 100).to_integral_value(ROUND_HALF_UP))


def line(name, amount):
    return f"{name}: {cents(amount) / 100:.2f}"


def total_cents(amounts):
    return sum(cents(amount) for amount in amounts)
