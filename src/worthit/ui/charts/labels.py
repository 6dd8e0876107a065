"""Finds room for the labels of a scatter chart, in pixels. Vega's own way needs a canvas, which a server lacks."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from worthit.ui.charts.svg import LETTER_WIDTH

_LINE_HEIGHT = 16
_CLEARANCE = 10
_FARTHEST_LINE = 9


class _Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    def overlap(self, other: "_Box") -> float:
        across = min(self.right, other.right) - max(self.left, other.left)
        down = min(self.bottom, other.bottom) - max(self.top, other.top)
        return max(0, across) * max(0, down)


def place_labels(
    points: Sequence[tuple[float, float]], names: Sequence[str], width: float, height: float
) -> list[dict[str, float]]:
    """Each label takes the nearest free spot. One that had to move away gets a line from its point."""
    frame, reach = _Box(0, -_LINE_HEIGHT, width, height), _CLEARANCE - 3
    taken = [_Box(x - reach, y - reach, x + reach, y + reach) for x, y in points]
    spots = []
    for (x, y), name in zip(points, names, strict=True):
        box = min(
            _candidates(x, y, LETTER_WIDTH * len(name)),
            key=lambda box: round(sum(map(box.overlap, taken)) + 4 * (box.overlap(box) - box.overlap(frame))),
        )
        taken.append(box)
        middle = (box.top + box.bottom) / 2
        is_far = abs(middle - y) > _LINE_HEIGHT
        to_x, to_y = (min(max(x, box.left - 2), box.right), middle) if is_far else (x, y)
        spots.append({"left": box.left, "middle": middle, "from_x": x, "from_y": y, "to_x": to_x, "to_y": to_y})
    return spots


def _candidates(x: float, y: float, width: float) -> Iterator[_Box]:
    """None is level with the point, where its interval would strike the label through."""
    for lines in (sign * steps for steps in range(1, 2 * _FARTHEST_LINE + 1) for sign in (1, -1)):
        top = y + (lines - 1) * _LINE_HEIGHT / 2
        centred = [x - width / 2] if abs(lines) == 2 else []
        for left in (x + _CLEARANCE, x - _CLEARANCE - width, *centred):
            yield _Box(left, top, left + width, top + _LINE_HEIGHT)
