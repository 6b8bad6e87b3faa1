"""Work that is handed to other agents."""
