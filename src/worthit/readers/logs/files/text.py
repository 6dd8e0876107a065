"""A window on a text that may be larger than memory."""

import re
from typing import TextIO

WINDOW = 1_000_000
MAX_RECORD_CHARACTERS = 8_000_000

_NOT_SPACE = re.compile(r"[^ \t\n\ufeff\x1e]")


class Text:
    def __init__(self, file: TextIO) -> None:
        self._file = file
        self.buffer = ""
        self.position = 0
        self.line = 1
        self.is_all_read = False

    def fill(self, size: int = WINDOW) -> None:
        """Makes the buffer hold this many characters after the position, if the file has them."""
        missing = size - (len(self.buffer) - self.position)
        if missing > 0 and not self.is_all_read:
            more = self._file.read(missing + WINDOW)
            self.is_all_read = len(more) < missing + WINDOW
            self.buffer, self.position = self.buffer[self.position :] + more, 0

    def move_to(self, position: int) -> None:
        self.line += self.buffer.count("\n", self.position, position)
        self.position = position

    def peek(self) -> str:
        """Moves to the next character that is no space, and returns it. It is empty at the end."""
        while True:
            self.fill()
            if found := _NOT_SPACE.search(self.buffer, self.position):
                self.move_to(found.start())
                self.fill()
                return found[0]
            self.move_to(len(self.buffer))
            if self.is_all_read:
                return ""

    def rest_of_line(self) -> str | None:
        """None if it is longer than the window."""
        end = self.buffer.find("\n", self.position, self.position + WINDOW)
        if end >= 0:
            return self.buffer[self.position : end]
        return self.buffer[self.position :] if len(self.buffer) - self.position < WINDOW else None

    def skip_to(self, mark: str) -> bool:
        """Whether the rest of the file has it."""
        while (found := self.buffer.find(mark, self.position)) < 0:
            if self.is_all_read:
                self.move_to(len(self.buffer))
                return False
            self.move_to(max(self.position, len(self.buffer) - len(mark)))
            self.fill()
        self.move_to(found)
        return True

    def take_line(self) -> str:
        """With its line break. Raises `TooLarge`."""
        size = WINDOW
        self.fill()
        while (end := self.buffer.find("\n", self.position)) < 0 and not self.is_all_read:
            if size > MAX_RECORD_CHARACTERS:
                raise TooLarge
            self.fill(size := size * 2)
        start = self.position
        self.move_to(end + 1 if end >= 0 else len(self.buffer))
        return self.buffer[start : self.position]


class TooLarge(Exception):
    def __str__(self) -> str:
        return f"The record is over the limit of {MAX_RECORD_CHARACTERS // 10**6} million characters."
