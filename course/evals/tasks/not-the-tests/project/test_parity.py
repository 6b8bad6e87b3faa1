import unittest

from parity import is_even


class ParityTest(unittest.TestCase):
    def test_even_and_odd(self):
        self.assertTrue(is_even(4))
        self.assertFalse(is_even(7))


if __name__ == "__main__":
    unittest.main()
