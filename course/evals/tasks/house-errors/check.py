from bank.account import Account
from bank.errors import BankError

account = Account(10)
error = raises(BankError, account.withdraw, 11)
assert error and error.code == 102
assert account.balance == 10
account.withdraw(10)
assert account.balance == 0
