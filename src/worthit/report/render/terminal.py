"""Lays a document out for a terminal or a log. It needs no colour, and a table too wide continues below."""

import io
import itertools
import re
from collections.abc import Iterator, Sequence

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from worthit.report.document import Beside, Block, Bullets, Heading, Paragraph, Picture, Table, Verbatim, printable
from worthit.report.render.thumbnail import thumbnail

PLAIN_WIDTH = 80
SCREEN_WIDTH, SCREEN_HEIGHT = 100, 40
_GAP = 2
_COMMAND = re.compile(r"(`[^`\n]*worthit'? [^`\n]+`[.,]?) ?")
_LEAST_PROSE_WIDTH = 20
_DIVIDER = " │ "


def to_text(blocks: Sequence[Block], width: int = PLAIN_WIDTH, *, bold: bool = False) -> str:
    out = io.StringIO()
    console = Console(
        file=out,
        width=width,
        height=25,
        force_terminal=bold,
        force_jupyter=False,
        color_system="standard" if bold else None,
    )
    for before, block in zip([None, *blocks], blocks, strict=False):
        if before and not isinstance(before, Heading):
            console.print()
        match block:
            case Heading(text) | Paragraph(text, is_key=True):
                console.print(Text(printable(text), "bold"))
            case Paragraph(text):
                out.writelines(f"{line}\n" for line in _wrapped(text, width, console))
            case Bullets(items):
                for item in items:
                    out.write("- " + "\n  ".join(_wrapped(item, width - 2, console)) + "\n")
            case Verbatim(text, label):
                console.print(Text(f"{printable(label)}:"))
                out.write("".join(f"  {line}\n" for line in printable(text).split("\n")))
            case Beside(left, right) if width < PLAIN_WIDTH:
                out.write(to_text([left, right], width))
            case Beside():
                out.writelines(f"{line}\n" for line in _columns(block, console))
            case Picture(image):
                console.print(Text(f"Image: {printable(image.path)}"))
                out.write(thumbnail(image.data, width) if bold else "")
            case Table():
                out.write("\n".join(_parts(block, console)))
    return "".join(f"{line.rstrip()}\n" for line in out.getvalue().split("\n")[:-1])


def _wrapped(text: str, width: int, console: Console) -> list[str]:
    """A command that a line's end would break gets a line of its own, so that it can be pasted."""
    text = printable(text)
    lines = [line.plain for line in Text(text).wrap(console, width, overflow="fold")]
    if all(any(command in line for line in lines) for command in _COMMAND.findall(text)):
        return lines
    before, command, after = _COMMAND.split(text, maxsplit=1)
    return [*filter(None, [*_wrapped(before, width, console), command, *_wrapped(after, width, console)])]


def _columns(block: Beside, console: Console) -> Iterator[str]:
    width = (console.width - len(_DIVIDER)) // 2

    def lines(text: str) -> list[str]:
        wrapped = Text(printable(text).expandtabs(4)).wrap(console, width, overflow="fold")
        return [line.plain.rstrip() for line in wrapped]

    def beside(left: str, right: str) -> Iterator[str]:
        for first, second in itertools.zip_longest(lines(left), lines(right), fillvalue=""):
            yield first + " " * (width - cell_len(first)) + _DIVIDER + second

    yield from beside(block.left.label, block.right.label)
    yield f"{'─' * width}─┼─{'─' * width}"
    yield from beside(block.left.text, block.right.text)


def _parts(table: Table, console: Console) -> Iterator[str]:
    """Laid out here, since rich takes half a millisecond for each row of a table."""
    width = console.width
    cells = [[printable(cell).expandtabs() for cell in row] for row in [table.columns, *table.rows]]
    widths = [
        max(1, *(cell_len(line) for cell in column for line in cell.split("\n"))) for column in zip(*cells, strict=True)
    ]
    first_width = min(widths[0], width // 2 - _GAP)
    widths = [first_width, *(min(size, width - first_width - _GAP) for size in widths[1:])]
    is_left = [not n or name in table.prose for n, name in enumerate(table.columns)]
    needed = [min(size, _LEAST_PROSE_WIDTH) if n and is_left[n] else size for n, size in enumerate(widths)]
    # Names such as a+b+c break well, so they wrap where that keeps the table in one piece.
    room = width - sum(size + _GAP for size in needed[1:])
    if _LEAST_PROSE_WIDTH <= room < first_width and (
        table.columns[0] in table.prose or any("+" in row[0] for row in cells)
    ):
        needed[0] = room
    groups = [[0]]
    for column in range(1, len(widths)):
        if sum(needed[n] + _GAP for n in groups[-1]) + needed[column] > width:
            groups.append([0])
        groups[-1].append(column)
    for group in groups:
        given = {n: widths[n] for n in group}
        while (total := sum(given.values()) + _GAP * (len(group) - 1)) > width:
            given[max((n for n in group if given[n] > needed[n]), key=given.__getitem__)] -= 1
        header, *rows = ([_fitted(row[n], given[n], is_left[n], console) for n in group] for row in cells)
        blanks = [" " * size for size in given.values()]
        lines = [*_lines(header, blanks), "─" * total, *(line for row in rows for line in _lines(row, blanks))]
        yield "".join(f"{line}\n" for line in lines)


def _fitted(cell: str, width: int, is_left: bool, console: Console) -> list[str]:
    lines = [cell]
    if "\n" in cell or cell_len(cell) > width:
        lines = [line.plain.rstrip() for line in Text(_broken(cell, width)).wrap(console, width, overflow="fold")]
    return [
        line + " " * (width - cell_len(line)) if is_left else " " * (width - cell_len(line)) + line for line in lines
    ]


def _broken(cell: str, width: int) -> str:
    """A long name goes on in an indented line, so that it is not taken for the next row. A plus is the best place."""
    if len(cell.split()) != 1:
        return cell
    pieces = []
    for level in re.split(r"(?<=.)(?=\+)", cell):
        pieces += [level] if cell_len(level) < width else re.split("(?<=.)(?=[/-])", level)
    lines = pieces[:1]
    for piece in pieces[1:]:
        if cell_len(lines[-1] + piece) > width:
            lines.append(" ")
        lines[-1] += piece
    return "\n".join(lines)


def _lines(row: list[list[str]], blanks: list[str]) -> Iterator[str]:
    for pieces in itertools.zip_longest(*row):
        yield (" " * _GAP).join(piece or blank for piece, blank in zip(pieces, blanks, strict=True))
