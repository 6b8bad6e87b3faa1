"""Take files and conversation back to an earlier prompt. Nothing here runs git."""
