"""Amounts as whole cents."""

from decimal import Decimal


def parse_cents(amount):
    return int(Decimal(amount) * 100)


def format_cents(cents):
    amount = Decimal(cents) / 100
    return f"{amount:.2f}"
