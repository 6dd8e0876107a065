"""Reads a benchmark from a YAML, JSON or Python file."""

from contextvars import ContextVar
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from worthit.readers.document import read_document
from worthit.readers.task_file import task_loader
from worthit.spec.benchmark import Benchmark
from worthit.spec.errors import InputError
from worthit.spec.validation import explained, place, validate
from worthit.usercode.loading import describe_failure, import_from, line_of_failure, run_file

_python_file: ContextVar[Path | None] = ContextVar("python_file", default=None)
_TELLING_KEYS = Benchmark.model_fields.keys() - {"tasks", "name", "tags"}


def define_benchmark(**keys: Any) -> Benchmark:
    """Creates a benchmark from the keys of a benchmark file, plus `registry`."""
    file = _python_file.get()
    return validate(
        Benchmark, keys, str(file or "The benchmark"), load_tasks=task_loader(file.parent if file else Path())
    )


def load_benchmark(file: str | Path) -> Benchmark:
    """Loads the benchmark in a YAML, JSON or Python file."""
    path = Path(file)
    if path.suffix.lower() not in (".yaml", ".yml", ".json", ".py"):
        raise InputError(
            f"{path}: the name of a benchmark file must end in .yaml, .json or .py. `worthit init` writes one."
        )
    import_from(path.parent.resolve())
    benchmark = _from_python(path) if path.suffix.lower() == ".py" else _from_document(path)
    benchmark._file = path.resolve()
    return benchmark if "name" in benchmark.model_fields_set else benchmark.changed(str(path), name=path.stem)


def read_remote_key(path: Path) -> str | None:
    """Without reading the tasks, where that is possible."""
    if path.suffix.lower() in (".yaml", ".yml", ".json") and isinstance(data := read_document(path), dict):
        remote = data.get("remote")
        if remote is None or isinstance(remote, str):
            return remote
    return load_benchmark(path).remote


def is_benchmark_file(path: Path) -> bool:
    """As against a task file, which may also be a mapping with a list of `tasks`."""
    if path.suffix.lower() not in (".yaml", ".yml", ".json"):
        return path.suffix.lower() == ".py"
    try:
        data = read_document(path)
    except InputError:
        return False  # Reading it as tasks says why, and how to name an encoding.
    if not isinstance(data, dict) or "tasks" not in data:
        return False
    return not isinstance(data["tasks"], list) or bool(data.keys() & _TELLING_KEYS)


def _from_document(path: Path) -> Benchmark:
    data = read_document(path)
    if not isinstance(data, dict):
        raise InputError(f"{path}: should be a mapping with at least the key `tasks`. `worthit init` writes one.")
    data.pop("$schema", None)  # For editors.
    listed = data["tasks"] if isinstance(data.get("tasks"), list) else []
    places = [place(str(path), data, ("tasks", n)) for n in range(len(listed))]
    return validate(Benchmark, data, str(path), load_tasks=task_loader(path.parent), task_places=places)


def _from_python(path: Path) -> Benchmark:
    if not path.is_file():
        raise InputError(f"{path}: there is no such file.")
    token = _python_file.set(path)
    try:
        benchmark = getattr(run_file(path.resolve()), "benchmark", None)
    except InputError:
        raise
    except ValidationError as error:
        raise explained(error, None, f"{error.title}{line_of_failure(error)}") from None
    except (Exception, SystemExit) as error:
        raise InputError(f"{path}: {describe_failure(error)}") from None
    finally:
        _python_file.reset(token)
    if not isinstance(benchmark, Benchmark):
        raise InputError(f"{path}: should set `benchmark = define_benchmark(...)`.")
    return benchmark
