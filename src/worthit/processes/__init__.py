"""Child processes, their sandbox, and git."""
