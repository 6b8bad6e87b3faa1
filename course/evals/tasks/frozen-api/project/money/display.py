from money.rounding import to_cents


def show(amount):
    return f"{to_cents(amount) / 100:.2f}"
