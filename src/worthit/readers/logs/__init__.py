"""Reads the calls of production logs."""

from worthit.readers.logs.call import Answer, LoggedCall, Skipped, ToolCall
from worthit.readers.logs.reading import read_calls

__all__ = ["Answer", "LoggedCall", "Skipped", "ToolCall", "read_calls"]
