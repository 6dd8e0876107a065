"""Reads the prompt files that a benchmark and its subjects name."""

from pathlib import Path
from typing import TypeVar

from worthit.readers.document import read_text
from worthit.spec.agents.manifest import expanded
from worthit.spec.errors import InputError
from worthit.spec.subject import PromptFile
from worthit.spec.validation import Definition

D = TypeVar("D", bound=Definition)


def with_prompt_files(owner: D, folder: Path) -> D:
    """A copy that has the text in the place of each `{file: ...}`."""
    texts = {key: _text(folder / expanded(value.file)) for key, value in owner if isinstance(value, PromptFile)}
    return owner.model_copy(update=texts) if texts else owner


def _text(path: Path) -> str:
    """Line endings and a last line break depend on the editor, and must not make it another prompt."""
    if not (text := read_text(path).replace("\r\n", "\n").rstrip("\n")).strip():
        raise InputError(f'{path}: the file is empty. For no text at all, write "".')
    return text
