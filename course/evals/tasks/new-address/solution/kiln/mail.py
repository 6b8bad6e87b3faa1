SUPPORT = "care@example.com"
BILLING = "billing@example.org"
