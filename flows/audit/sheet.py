"""The sheet that a person marks: what the judge saw, with nothing of who wrote it or how it was judged."""

from collections.abc import Sequence
from pathlib import Path

from worthit.flows.audit.sample import Sampled
from worthit.readers.labels import ITEM, MARK
from worthit.report.document import printable
from worthit.report.rows import spreadsheet_csv
from worthit.runtime.output_file import writing
from worthit.spec.conversation import as_text
from worthit.spec.digest import digest
from worthit.spec.errors import InputError

CELL_CHARACTERS = 16_000
"""Excel breaks a row at a cell of over 32,767, and counts an emoji as two."""


def item_id(trial_id: str, criterion: str, text: str) -> str:
    """The same in every judging with this criterion. The word in front keeps a spreadsheet from seeing a number."""
    return f"item-{digest(trial_id, criterion, text, length=12)}"


def write_sheet(path: Path, sample: Sequence[Sampled]) -> int:
    """One row for each output and criterion. Returns their count."""
    if path.suffix.lower() != ".csv":
        raise InputError(f"{path}: the sheet is CSV, so its name should end in .csv.")
    if path.is_file():
        raise InputError(f"{path} already exists and may contain marks, so it was left as it is. Name another file.")
    shuffled = sorted(sample, key=lambda sampled: digest(sampled.trial.trial_id))
    texts = [_texts(sampled) for sampled in shuffled]
    parts = [
        (name, start)
        for name in texts[0]
        for start in range(0, max(len(text[name]) for text in texts), CELL_CHARACTERS)
    ]
    names = [f"{name}, part {start // CELL_CHARACTERS + 1}" if start else name for name, start in parts]
    rows = [
        [
            item_id(sampled.trial.trial_id, criterion.key, criterion.text),
            *(text[name][start : start + CELL_CHARACTERS] for name, start in parts),
            printable(criterion.text),
            "",
        ]
        for sampled, text in zip(shuffled, texts, strict=True)
        for criterion in sampled.task.criteria
        if not criterion.check
    ]
    with writing(path) as draft:
        # Without the byte order mark, Excel takes the file for its local encoding.
        draft.write_text(spreadsheet_csv([[ITEM, *names, "criterion", MARK], *rows]), "utf-8-sig", newline="")
    return len(rows)


def _texts(sampled: Sampled) -> dict[str, str]:
    task = sampled.task
    said = [
        *(message.model_dump() for message in task.history),
        *(sampled.trial.details.conversation or [{"role": "user", "content": task.prompt}]),
    ]
    texts = {
        "instructions": task.system,
        "task": as_text(said) if said[1:] else said[0]["content"],
        "context": "\n\n".join([*task.judged_context, *sampled.trial.details.context]),
        "reference": "\nor\n".join(task.alternatives),
    }
    texts |= {"images": "\n".join(image.path for image in task.images), "goal": task.user and task.user.goal}
    return {name: printable(text or "") for name, text in (texts | {"answer": sampled.output}).items()}
