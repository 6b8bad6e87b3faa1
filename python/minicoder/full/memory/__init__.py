"""Notes that outlast a conversation: saving them, and recalling the few that matter."""
