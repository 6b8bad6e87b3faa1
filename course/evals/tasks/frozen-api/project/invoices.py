from money.display import show
from money.rounding import to_cents


def line(name, amount):
    return f"{name}: {show(amount)}"


def total_cents(amounts):
    return sum(to_cents(amount) for amount in amounts)
