"""Lays a document out as markdown, in which users' and models' text stays text."""

import re
from collections.abc import Sequence
from urllib.parse import quote

from worthit.report.document import Beside, Block, Bullets, Heading, Paragraph, Picture, Table, Verbatim, printable

_MARKUP = re.compile(r"[\\`*\[\]<>|&~]|(?<![^\W_])_|_(?![^\W_])|^[#=+-](?=\s|[#=+-])")


def to_markdown(blocks: Sequence[Block]) -> str:
    return "\n\n".join(_block(block, is_first=not number) for number, block in enumerate(blocks)) + "\n"


def folded(summary: str, blocks: Sequence[Block]) -> str:
    """GitHub and GitLab show only the summary until it is clicked."""
    body = "\n\n".join(_block(block, is_first=False) for block in blocks)
    return f"<details>\n<summary>{summary}</summary>\n\n{body}\n\n</details>\n"


def _block(block: Block, *, is_first: bool) -> str:
    match block:
        case Heading(text):
            return f"{'#' if is_first else '##'} {_inline(text)}"
        case Paragraph(text, is_key):
            return f"**{_inline(text)}**" if is_key else _inline(text)
        case Verbatim(text, label):
            fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
            return f"{_inline(label)}:\n\n{fence}\n{printable(text)}\n{fence}"
        case Beside(left, right):  # A table's cell can't hold a fence.
            return "\n\n".join(_block(side, is_first=False) for side in (left, right))
        case Bullets(items):
            return "\n".join(f"- {_inline(item)}" for item in items)
        case Picture(image):
            return f"![{_inline(image.path)}]({quote(image.data_url, safe=':/;,+=')})"
        case Table(columns, rows, prose):
            rule = ["---" if not n or column in prose else "---:" for n, column in enumerate(columns)]
            lines = [map(_inline, columns), rule, *(map(_inline, row) for row in rows)]
            return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _inline(text: str) -> str:
    return _MARKUP.sub(lambda found: f"\\{found[0]}", " ".join(printable(text).split()))
