"""Lays a document out as HTML, in which users' and models' text stays text."""

import html
from collections.abc import Sequence

from worthit.report.document import Beside, Block, Bullets, Heading, Paragraph, Picture, Table, Verbatim, printable


def to_html(blocks: Sequence[Block]) -> str:
    """The classes keep a notebook from reading the text between two dollar amounts as a formula."""
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(map(_block, blocks))}</div>'


def _block(block: Block) -> str:
    match block:
        case Heading(text):
            return f"<h3>{_text(text)}</h3>"
        case Paragraph(text, is_key):
            return f"<p><strong>{_text(text)}</strong></p>" if is_key else f"<p>{_text(text)}</p>"
        case Verbatim(text, label):
            return f'<p>{_text(label)}:</p><pre style="white-space: pre-wrap">{_text(text)}</pre>'
        case Beside(left, right):
            sides = [f'<div style="flex: 1; min-width: 0">{_block(side)}</div>' for side in (left, right)]
            return f'<div style="display: flex; gap: 2em">{"".join(sides)}</div>'
        case Bullets(items):
            return f"<ul>{''.join(f'<li>{_text(item)}</li>' for item in items)}</ul>"
        case Picture(image):
            return f'<img src="{_text(image.data_url)}" alt="{_text(image.path)}" style="max-width: 100%">'
        case Table(columns, rows, prose):
            sides = ["left" if not n or column in prose else "right" for n, column in enumerate(columns)]
            body = "".join(_row("td", row, sides) for row in rows)
            return f"<table><thead>{_row('th', columns, sides)}</thead><tbody>{body}</tbody></table>"


def _row(tag: str, cells: list[str], sides: list[str]) -> str:
    pairs = zip(cells, sides, strict=True)
    row = "".join(f'<{tag} style="text-align: {side}">{_text(cell)}</{tag}>' for cell, side in pairs)
    return f"<tr>{row}</tr>"


def _text(text: str) -> str:
    return html.escape(printable(text))
