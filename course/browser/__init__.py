"""The book's Run button. docs/browser.md says how the parts fit together."""
