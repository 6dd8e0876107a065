"""How the name of a column is matched."""

from collections.abc import Iterable


def column_key(name: str) -> str:
    """The same for `Task ID `, `task-id` and `task_id`."""
    return "_".join(name.casefold().replace("-", " ").split())


def find_columns(columns: Iterable[str], *names: str) -> list[str]:
    """Those of the columns that have one of these names, in any letter case and with stray spaces."""
    keys = {column_key(name) for name in names}
    return [column for column in columns if column_key(column) in keys]
