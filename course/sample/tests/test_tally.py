import unittest

from tally.ledger import read_payments
from tally.money import format_cents, parse_cents
from tally.split import split_evenly


class TallyTest(unittest.TestCase):
    def test_amounts_survive_a_round_trip(self):
        self.assertEqual(format_cents(parse_cents("37.15")), "37.15")

    def test_payments_add_up_by_payer(self):
        paid = read_payments(["payer,amount", "room 1,2.50", "room 1,1.00"])
        self.assertEqual(paid, {"room 1": 350})

    def test_odd_cents_go_to_the_first_people(self):
        self.assertEqual(split_evenly(1000, 3), [334, 333, 333])
