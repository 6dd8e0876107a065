"""A run's single tasks and trials, for reading what lies behind its scores."""
