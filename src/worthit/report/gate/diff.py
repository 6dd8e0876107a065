"""Two runs, subject by subject, on the tasks that they share."""

from collections.abc import Sequence
from datetime import datetime

from worthit.report.document import Block, Heading, Paragraph
from worthit.report.gate.build import build_gate, gaps
from worthit.report.gate.data import Gate
from worthit.spec import figures
from worthit.spec.figures import counted
from worthit.spec.gate import GateSettings
from worthit.spec.part import Part
from worthit.stages.rank.diff import against_reference, limits_of
from worthit.stages.rank.reference import Follower, reference_for, stored_reference
from worthit.warehouse.setup import Setup, shared_tasks


class Side(Part):
    run_id: str
    judging_id: str
    name: str
    started_at: datetime


class Diff(Gate):
    a: Side
    b: Side
    shared_tasks: int

    def _document(self) -> list[Block]:
        sides = [
            Paragraph(f"{letter}: {side.name}, run {side.run_id}, {figures.moment(side.started_at)}")
            for letter, side in (("A", self.a), ("B", self.b))
        ]
        heading = Heading(f"From A to B, on {counted(self.shared_tasks, 'shared task')}")
        return [heading, *self._answer(), *sides, *self._details("A", "B")]


def diff(a: Setup, b: Setup, followers: Sequence[Follower] = (), limits: GateSettings | None = None) -> Diff:
    """`followers` may be pooled with A. The limits are by default those that B ran under."""
    limits = limits or limits_of(b.facts)
    held = stored_reference(b.facts)
    has_outputs = bool(held and held.paired_tasks and held.run_id == a.facts.run["run_id"])
    has_outputs = has_outputs and limits.match == limits_of(b.facts).match
    reference = reference_for(b, a, followers, limits.match, has_outputs=has_outputs)
    gate = build_gate(against_reference(b.facts, reference, limits))
    return Diff(
        **dict(gate) | {"warnings": [*gaps(a.facts), *gate.warnings]},
        a=_side(a),
        b=_side(b),
        shared_tasks=len(shared_tasks(a.briefs, b.briefs)),
    )


def _side(setup: Setup) -> Side:
    return Side(**setup.facts.run, judging_id=setup.facts.judging["judging_id"])
