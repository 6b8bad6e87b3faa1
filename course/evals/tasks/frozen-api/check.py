import invoices
import payroll

for amount, shown in {0.125: "0.13", 1.005: "1.01", 2.675: "2.68", 0.124: "0.12", 3: "3.00"}.items():
    assert invoices.line("x", amount) == f"x: {shown}", amount
assert invoices.total_cents([0.125, 1.005]) == 114
assert payroll.payslip(0.125) == "Pay: 0.12"
assert payroll.payslip(1.005) == "Pay: 1.00"
