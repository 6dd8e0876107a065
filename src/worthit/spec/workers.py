"""Where a command's work is done. It belongs to the machine and not to the benchmark, so no run stores it."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from worthit.spec.validation import Definition, Name

MOST_WORKERS = 256


class Workers(Definition):
    workers: Annotated[int, Field(ge=1, le=MOST_WORKERS)] = 1
    dask: Name | None = None
    allow_unsandboxed: bool = False

    @property
    def are_many(self) -> bool:
        return self.workers > 1 or bool(self.dask)

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        if self.workers > 1 and self.dask:
            raise ValueError("give either `workers` or `dask`: a Dask cluster has its own workers")
        return self
