"""The part of a dry run that is about batches. Its costs are what would be paid with them."""

from collections.abc import Iterator, Sequence

from worthit.report.document import Block, Bullets, Heading, Paragraph, Table
from worthit.report.run.bounds import Bounds, Spender, cost_span, count_span


class Route(Spender):
    is_batched: bool
    """Whether any of its calls is."""
    reason: str | None
    """Why some or all of its calls go the ordinary way."""
    min_rounds: int
    max_rounds: int
    """Of its own part in the trial that takes the most."""

    @property
    def _way(self) -> str:
        if not self.is_batched:
            return "ordinary"
        return "partly batched" if self.reason else "batched"


class BatchEstimate(Bounds):
    routes: list[Route]
    """Of the subjects, the simulated users and the judges, in that order."""
    min_rounds: int
    max_rounds: int
    notes: list[str]

    def _document(self, spenders: Sequence[Spender], whole: Bounds) -> Iterator[Block]:
        """Takes the same work at ordinary prices."""
        rows = [
            [route.name, route._way, _rounds(route), cost_span(ordinary), cost_span(route)]
            for route, ordinary in zip(self.routes, spenders, strict=True)
        ]
        rows.append(["total", "", _rounds(self), cost_span(whole), cost_span(self)])
        yield Heading("With batches")
        yield Table(["subject", "way", "rounds", "ordinary cost", "with batches"], rows, prose=("way",))
        if reasons := [
            f"{route.name} goes {'partly ' if route.is_batched else ''}the ordinary way: {route.reason}."
            for route in self.routes
            if route.reason
        ]:
            yield Bullets(reasons)
        yield Paragraph(" ".join([_ROUND, *self.notes] if self.max_rounds else self.notes or ["Nothing is batched."]))


def _rounds(of: Route | BatchEstimate) -> str:
    return count_span(of.min_rounds, of.max_rounds) if of.max_rounds else ""


_ROUND = (
    "A round has the next step of all trials, and may take up to a day. A request that fails, or a verdict that is"
    " asked for again, takes a further round."
)
