"""Coding agents: planning, previewing and running a benchmark, and validating and mining its tasks."""
