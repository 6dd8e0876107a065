"""Reads the calls of production logs."""
