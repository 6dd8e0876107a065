"""The base of whatever a command prints: attributes in snake_case, JSON in camelCase, and a document to lay out."""

import json
from typing import Any, TypeVar

from worthit.report.document import Block
from worthit.report.render.html import to_html
from worthit.report.render.markdown import to_markdown
from worthit.report.render.terminal import PLAIN_WIDTH, SCREEN_WIDTH, to_text
from worthit.spec.part import Part


class Printable:
    def to_json(self) -> str:
        """In ASCII, so that no control code in a model's text reaches a terminal raw."""
        return json.dumps(self._data(), indent=2, default=str) + "\n"

    def to_markdown(self) -> str:
        return to_markdown(self._document())

    def __str__(self) -> str:
        return self._text()

    def _text(self, width: int | None = None, *, full: bool = False, bold: bool = False) -> str:
        """For a terminal. A result that has a summary prints that, unless `full`."""
        summary = None if full else self._summary()
        return to_text(summary or self._document(), width or (SCREEN_WIDTH if summary else PLAIN_WIDTH), bold=bold)

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        """What a notebook or IPython displays."""
        return {"text/html": to_html(self._document()), "text/plain": self._text()}

    def _data(self) -> Any:
        raise NotImplementedError

    def _document(self) -> list[Block]:
        raise NotImplementedError

    def _summary(self) -> list[Block] | None:
        return None


class Result(Printable, Part):
    def _data(self) -> Any:
        return self.model_dump(mode="json", serialize_as_any=True)


P = TypeVar("P", bound=Part)


class Listing(Printable, list[P]):
    """A plain list that also prints. Its JSON is a list."""

    def _data(self) -> Any:
        return [item.model_dump(mode="json", serialize_as_any=True) for item in self]
