"""The machinery of the book: every snippet, transcript and picture in it is made from the code."""
