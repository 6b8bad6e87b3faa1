"""`run.py grade`: judge any agent from outside, by what a server sees and what is left on disk."""
