"""A manifest's task as the pipeline sees it: work in a repository, graded by a verify command."""

from typing import Any, Self

from worthit.spec.agents.manifest import AgentTask
from worthit.spec.digest import digest
from worthit.spec.task import Criterion, Task


class RepositoryTask(Task):
    source: AgentTask
    verifier_digest: str

    @classmethod
    def of(cls, source: AgentTask, verifier_digest: str) -> Self:
        keys: dict[str, Any] = {"category": source.category, "rubric": source.rubric}
        return cls(
            id=source.id,
            prompt=source.prompt or str(source.masked().run),
            metadata={"verifier_digest": verifier_digest},
            source=source,
            verifier_digest=verifier_digest,
            **keys,
        )

    @property
    def has_prompt(self) -> bool:
        return self.source.prompt is not None

    @property
    def criteria(self) -> list[Criterion]:
        """The score is verify's alone. The rubric gives a figure of its own."""
        judged = [Criterion(f"c{n}", item.text, item.weight, is_scored=False) for n, item in enumerate(self.rubric, 1)]
        verify = f"{self.source.verify.masked()} (verifier {self.verifier_digest})"
        if self.source.suite:
            verify += f", and {self.source.suite.masked()} as far as it passes with the solution"
        return [*judged, Criterion("k1", verify, 1, "verify")]

    def judged_text(self, output: str | None, diff: str | None) -> str:
        return diff or "(No file was changed.)"

    def stored(self) -> dict[str, Any]:
        return self._regraded_source.masked().stored()

    @property
    def _regraded_source(self) -> AgentTask:
        """A re-judging may have given it another rubric."""
        return self.source.model_copy(update={"rubric": self.rubric or None})

    def brief_hash(self) -> str:
        source = self.source
        later = filter(None, [source.revision, source.setup and source.setup.model_dump()])
        return digest(source.prompt, source.run and source.run.model_dump(), *later)

    def content_hash(self) -> str:
        return digest(self._regraded_source.stored(), self.verifier_digest)
