"""What a user may change for further work on a stored run."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from worthit.spec.benchmark import Benchmark, Settings
from worthit.spec.validation import validate
from worthit.spec.workers import Workers


@dataclass(frozen=True)
class Overrides:
    benchmark: Benchmark | None = None
    models: Mapping[str, Any] = field(default_factory=dict)
    keys: Mapping[str, Any] = field(default_factory=dict)
    workers: Workers = field(default_factory=Workers)
    cancel: bool = False

    def applied_to(self, settings: Settings) -> Settings:
        models = settings.models | (self.benchmark.models if self.benchmark else {})
        keys = {key: value for key, value in self.keys.items() if value is not None}
        changed = validate(Settings, dict(settings) | {"models": models} | keys, "The settings").with_models(
            self.models
        )
        return changed.without_batches() if keys.get("batch") is False else changed
