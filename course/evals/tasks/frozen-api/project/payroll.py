from money.display import show


def payslip(amount):
    return f"Pay: {show(amount)}"
