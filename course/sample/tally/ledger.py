"""Who has paid what."""

import csv
from collections import Counter

from tally.money import parse_cents
from tally.split import split_evenly


def read_payments(lines):
    paid = Counter()
    for row in csv.DictReader(lines):
        paid[row["payer"]] += parse_cents(row["amount"])
    return paid


def balances(paid):
    """Above zero: the others owe this payer. Below zero: this payer owes them."""
    shares = split_evenly(sum(paid.values()), len(paid))
    return {payer: paid[payer] - share for payer, share in zip(paid, shares, strict=True)}
