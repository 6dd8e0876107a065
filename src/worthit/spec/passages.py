"""A context: the source material that a judge is shown, as one text or a list of passages."""

from collections.abc import Iterable
from typing import Annotated, Any

from pydantic import BeforeValidator

from worthit.spec.validation import Text, as_list, as_text, well_formed

CONTEXT = "context"


def _texts_only(context: Any) -> Any:
    if any(isinstance(passage, dict | list | tuple) for passage in as_list(context)):
        raise ValueError("should be text, or a list of texts. In YAML, quote text that has a colon or starts with {")
    return context


Context = Annotated[Text | list[Text], BeforeValidator(_texts_only)]


def passages_of(context: Any) -> list[str]:
    """Without blank ones and repeats. One that is not text becomes JSON."""
    texts = (well_formed(as_text(passage)) for passage in as_list(context) if passage is not None)
    return list(dict.fromkeys(text for text in texts if text.strip()))


def not_within(passages: Iterable[str], texts: Iterable[str | None]) -> list[str]:
    """The passages that someone who reads these texts has not seen yet."""
    known = "\n".join(filter(None, texts))
    return [passage for passage in passages if passage.strip() not in known]
