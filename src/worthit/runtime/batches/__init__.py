"""Runs in rounds: requests wait for a batch, and their trials are replayed once its results are in."""
