import unittest

from countdown import countdown


class CountdownTest(unittest.TestCase):
    def test_ends_at_one(self):
        self.assertEqual(countdown(3), [3, 2, 1])


if __name__ == "__main__":
    unittest.main()
