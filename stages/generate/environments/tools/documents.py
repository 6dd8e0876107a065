"""Search and read over a task's own documents."""

import math
import re
import textwrap
from collections import Counter
from collections.abc import Mapping
from functools import cached_property

from worthit.spec.listing import first_few

MAX_HITS = 5
EXCERPT_CHARACTERS = 160
PAGE_CHARACTERS = 8000
NAMES_SHOWN = 50

# The usual constants of BM25.
_SATURATION, _LENGTH_EFFECT = 1.2, 0.75


def _words(text: str) -> list[str]:
    """Lower-case words less a final s, so that a plural finds its singular. Each CJK character is a word."""
    words = re.findall(r"[\u3040-\u9fff]|[^\W_\u3040-\u9fff]+", text.casefold())
    return [word.removesuffix("s") if len(word) > 3 else word for word in words]


class Documents:
    def __init__(self, texts: Mapping[str, str]) -> None:
        self._texts = texts

    def search(self, query: str) -> str:
        """Searches the task's documents by keywords. Gives the names of the best five, each with a short excerpt."""
        rarity = {word: self._rarity(word) for word in _words(query)}
        scores = {name: self._score(counts, rarity) for name, counts in self._counts.items()}
        found = sorted((name for name in scores if scores[name]), key=lambda name: (-scores[name], name))
        if not found:
            return f"No document has any of these words. {self.describe()}"
        lines = [f'"{name}": {_excerpt(self._texts[name], rarity)}' for name in found[:MAX_HITS]]
        if len(found) > MAX_HITS:
            lines.append(f"[The best {MAX_HITS} of {len(found)} documents that match. Other words will find others.]")
        return "\n".join(lines)

    def read(self, name: str, page: int = 1) -> str:
        """Reads one of the task's documents, by its exact name. A long one comes in pages."""
        if name not in self._texts:
            raise ValueError(f'There is no document named "{name}". {self.describe()}')
        text = self._texts[name]
        pages = math.ceil(len(text) / PAGE_CHARACTERS) or 1
        if not 1 <= page <= pages:
            raise ValueError(f'"{name}" has no page {page}. Its pages go from 1 to {pages}.')
        part = text[(page - 1) * PAGE_CHARACTERS : page * PAGE_CHARACTERS]
        return part if pages == 1 else f"{part}\n[Page {page} of {pages}.]"

    def describe(self) -> str:
        names = [f'"{name}"' for name in sorted(self._texts)]
        return f"The documents are: {first_few(names, NAMES_SHOWN)}."

    @cached_property
    def _counts(self) -> dict[str, Counter[str]]:
        return {name: Counter(_words(f"{name} {text}")) for name, text in self._texts.items()}

    @cached_property
    def _mean_length(self) -> float:
        return sum(counts.total() for counts in self._counts.values()) / len(self._counts) or 1

    def _rarity(self, word: str) -> float:
        holders = sum(word in counts for counts in self._counts.values())
        return math.log(1 + (len(self._counts) - holders + 0.5) / (holders + 0.5))

    def _score(self, counts: Counter[str], rarity: dict[str, float]) -> float:
        damping = _SATURATION * (1 - _LENGTH_EFFECT + _LENGTH_EFFECT * counts.total() / self._mean_length)
        return sum(weight * counts[word] / (counts[word] + damping) for word, weight in rarity.items())


def _excerpt(text: str, rarity: dict[str, float]) -> str:
    """The first of the stretches that hold the most of the query."""
    stretches = textwrap.wrap(" ".join(text.split()), EXCERPT_CHARACTERS, break_on_hyphens=False) or [""]
    held = [math.fsum(rarity.get(word, 0) for word in set(_words(stretch))) for stretch in stretches]
    best = held.index(max(held))
    return f"{'…' if best else ''}{stretches[best]}{'…' if best < len(stretches) - 1 else ''}"
