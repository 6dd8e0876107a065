"""Reads the prompt files that a benchmark and its subjects name."""

from pathlib import Path
from typing import Any, TypeVar

from worthit.readers.document import read_text
from worthit.spec.agents.manifest import expanded
from worthit.spec.errors import InputError
from worthit.spec.subject import PromptFile, Subject
from worthit.spec.validation import Definition

D = TypeVar("D", bound=Definition)


def with_prompt_files(owner: D, folder: Path) -> D:
    """A copy that has the text in the place of each `{file: ...}`."""
    texts: dict[str, Any] = {key: _text(it, folder) for key, it in owner if isinstance(it, PromptFile)}
    if isinstance(owner, Subject) and owner.roles:
        texts["roles"] = {name: with_prompt_files(role, folder) for name, role in owner.roles.items()}
    return owner.model_copy(update=texts) if texts else owner


def _text(given: PromptFile, folder: Path) -> str:
    if not (text := read_text(path := folder / expanded(given.file))).strip():
        raise InputError(f'{path}: the file is empty. For no text at all, write "".')
    return text if given.verbatim else tidied(text)


def tidied(text: str) -> str:
    """Line endings and a last line break depend on the editor, and must not make it another prompt."""
    return text.replace("\r\n", "\n").rstrip("\n")
