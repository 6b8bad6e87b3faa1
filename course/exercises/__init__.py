"""A working copy of each chapter with its heart taken out, and a judge of what is put back."""
