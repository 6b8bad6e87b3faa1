from bank.errors import INSUFFICIENT_FUNDS, BankError


class Account:
    def __init__(self, balance):
        self.balance = balance

    def withdraw(self, amount):
        if amount > self.balance:
            raise BankError(INSUFFICIENT_FUNDS)
        self.balance -= amount
