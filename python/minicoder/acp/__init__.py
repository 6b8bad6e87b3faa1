"""`minicoder --acp`: the front end for editors, which speaks the Agent Client Protocol."""
