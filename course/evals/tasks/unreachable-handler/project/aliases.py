ALIASES = {"ls": "list", "cat": "show", "purge": "archive", "sync": "list", "pull": "sync"}
