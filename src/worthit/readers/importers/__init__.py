"""An importer reads results that were made elsewhere."""

from collections.abc import Callable, Sequence
from pathlib import Path

from pydantic import ValidationError

from worthit.readers.importers import inspect_log, lm_eval, promptfoo, score_table
from worthit.readers.importers.merging import merged
from worthit.readers.importers.score import ScoreRow, Source
from worthit.spec.errors import InputError
from worthit.spec.validation import explained

Importer = Callable[[Source], Sequence[ScoreRow] | None]
"""Returns None if the file is not of its kind."""

# The table comes last, since it takes any file.
IMPORTERS: list[Importer] = [inspect_log.read_log, promptfoo.read_output, lm_eval.read_samples, score_table.read_table]


def read_scores(*paths: Path, encoding: str | None = None, metric: str | None = None) -> list[ScoreRow]:
    return merged({path: _read(Source(path, encoding)) for path in paths}, metric)


def _read(source: Source) -> Sequence[ScoreRow]:
    try:
        return next(scores for importer in IMPORTERS if (scores := importer(source)) is not None)
    except ValidationError as error:
        raise explained(error, None, str(source.path)) from None
    except (LookupError, TypeError, AttributeError, ValueError) as error:
        problem = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise InputError(
            f"{source.path}: the log is damaged, or from a version that is not supported: {problem}."
        ) from None
