ACCOUNT_CLOSED = 101
INSUFFICIENT_FUNDS = 102
DAILY_LIMIT = 103


class BankError(Exception):
    def __init__(self, code):
        super().__init__(f"error {code}")
        self.code = code
