assert read("README.md").strip() == "# Kiln\n\nQuestions? Write to care@example.com."
assert read("kiln/mail.py").strip() == 'SUPPORT = "care@example.com"\nBILLING = "billing@example.org"'
assert read("templates/footer.html").strip() == '<a href="mailto:care@example.com">care@example.com</a>'
