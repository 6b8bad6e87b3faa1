SUPPORT = "help@example.org"
BILLING = "billing@example.org"
