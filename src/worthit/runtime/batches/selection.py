"""Which of a plan's requests go in batches. A dry run and the run itself both ask here."""

from worthit.models.batch.support import why_unbatched
from worthit.runtime.plan import RunPlan
from worthit.runtime.subjects import PlannedSubject, PythonSubject
from worthit.spec.model_settings import ModelSettings
from worthit.spec.task import Task


class Selection:
    def __init__(self, plan: RunPlan) -> None:
        self._settings = settings = plan.settings
        self.models: set[str] = set()
        self.left_out: dict[str, str] = {}
        """The models for which batches were asked in vain, each with the reason."""
        for model in filter(settings.wants_batches_for, plan.models if plan.may_batch else ()):
            if reason := why_unbatched(model, settings.models.get(model, ModelSettings())):
                self.left_out[model] = reason
            else:
                self.models.add(model)

    def takes(self, model: str, params: dict[str, object]) -> bool:
        """`params` are a subject's own."""
        own = self._settings.models.get(model, ModelSettings())
        return model in self.models and not (params and why_unbatched(model, own.with_params(params)))

    def has_subject(self, subject: PlannedSubject) -> bool:
        """Whether any of its calls is batched."""
        models = subject.models if isinstance(subject, PythonSubject) and is_pattern(subject) else []
        return any(self.takes(*own) for own in models)


def is_pattern(subject: PlannedSubject) -> bool:
    """Only a pattern can be left and replayed. An agent runs in its own way, and waits for each reply."""
    return subject.solver == "pattern"


def is_timed(task: Task) -> bool:
    """Its score depends on how long a trial takes, so its trials go the ordinary way."""
    return not task.is_pairwise and any(check.max_duration_s is not None for check in task.checks)
