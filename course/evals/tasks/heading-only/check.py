assert read("notes.md").rstrip() == "# Final\n\nWe recieve the parts on Monday.\nThe Draft folder is shared."
