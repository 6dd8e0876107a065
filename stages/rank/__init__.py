"""The rank stage: compares the subjects, and decides what to use."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from worthit.spec.task import OVERALL
from worthit.stages.rank.answers import Summed, inventions, summed_up
from worthit.stages.rank.comparison import Comparison, Pair, compare, with_tasks
from worthit.stages.rank.confirmation import confirm
from worthit.stages.rank.costs import Costs, costs_of
from worthit.stages.rank.decision import Decision, decide
from worthit.stages.rank.diff import Gated, against_baseline, against_reference, limits_of
from worthit.stages.rank.effects import factor_effects
from worthit.stages.rank.families import Design, all_comparisons, in_slices
from worthit.stages.rank.pairs import PairResult, pair_results
from worthit.stages.rank.people import ByPeople, by_people
from worthit.stages.rank.rankings import Place, ranking
from worthit.stages.rank.reference import stored_reference
from worthit.stages.rank.searched import in_pooled_slices, searched
from worthit.stages.rank.slices import (
    CATEGORY,
    LABEL,
    Slice,
    category_slices,
    column_slices,
    label_slices,
    named_columns,
)
from worthit.stages.rank.table import field_tables, score_table
from worthit.warehouse.facts import Facts


@dataclass(frozen=True)
class Ranked:
    facts: Facts
    costs: Costs
    parts: list[Slice]
    """The slices that count in the decision."""
    comparisons: list[Comparison]
    decision: Decision
    pairs: list[PairResult]
    rankings: dict[str, list[Place]]
    """By category, and overall."""
    slices: dict[str, dict[str, list[Place]]]
    """By column and value."""
    effects: list[dict[str, Any]]
    rubric: list[Comparison]
    """Of the figure that the rubrics give a coding agent's diffs, beside its success."""
    gate: Gated | None
    label_column: str | None
    """The key of `slices` that has the expected labels."""
    is_by_label: bool
    right: Summed
    agreeing: Summed
    """The labels and fields of tasks whose answer is known, and of those that have only a logged one."""
    inventions: dict[str, int]
    people: ByPeople | None
    """None without a label from a random sample."""

    def overall(self, family: str = "overall") -> dict[str, Comparison]:
        """One family's comparisons on all tasks, by subject."""
        return {row.subject: row for row in self.comparisons if row.family == family}


def rank(facts: Facts, by: Sequence[str] = ()) -> Ranked:
    """`by` names further columns to slice by. They are picked after the fact, so they have no say in the decision."""
    costs = costs_of(facts)
    design = _design(facts, costs)
    comparisons = all_comparisons(design)
    pairs = pair_results(facts, design, comparisons)
    by_length = [result.subject for result in pairs if result.length.explains_the_score]
    if facts.search and facts.searched:
        found = searched(facts.search, facts.searched, facts.settings.get("slices", []))
        comparisons += in_pooled_slices(facts.search, found, facts.tasks, design.table, design.margin)
    evidence = comparisons, costs.means(facts.trials), design.margin, by_length
    if facts.search and facts.monitor:
        decision = confirm(facts.search, facts.monitor, *evidence)
    else:
        decision = decide(design.subjects, facts.baseline, *evidence)

    def family(name: str) -> list[Comparison]:
        return [row for row in comparisons if row.family == name]

    categories = {part.name: ranking(facts, costs, family("category"), part) for part in design.categories}
    # A run that stops early has seen few tasks of each category, so it ranks them only on request.
    rankings = {name: [] if facts.monitor else places for name, places in categories.items()}
    rankings[OVERALL] = ranking(facts, costs, family("overall"))
    declared = {part.column for part in design.slices}
    label_column = design.labels[0].column if design.labels else None
    named = named_columns(facts, [name for name in by if name != label_column])
    further = column_slices(facts.tasks, [column for column in named if column not in declared])
    in_columns = [*family("slice"), *family(LABEL), *in_slices(design, "slice", family("overall"), further)]
    slices: dict[str, dict[str, list[Place]]] = {}
    for part in [*design.slices, *design.labels, *further]:
        slices.setdefault(str(part.column), {})[part.value] = ranking(facts, costs, in_columns, part)
    if CATEGORY in by:
        slices.setdefault(CATEGORY, categories)
    effects = factor_effects(facts, design.table)
    rubric, gate = _rubric(facts, costs, design), _gate(facts, costs, design, family("overall"))
    return Ranked(
        facts=facts,
        costs=costs,
        parts=design.parts,
        comparisons=comparisons,
        decision=decision,
        pairs=pairs,
        rankings=rankings,
        slices=slices,
        effects=effects,
        rubric=rubric,
        gate=gate,
        label_column=label_column,
        is_by_label=label_column in by,
        right=summed_up(facts, is_agreement=False),
        agreeing=summed_up(facts, is_agreement=True),
        inventions=inventions(facts),
        people=by_people(facts, family("overall"), [*design.categories, *design.slices, *design.labels, *further]),
    )


def _gate(facts: Facts, costs: Costs, design: Design, overall: list[Comparison]) -> Gated | None:
    if facts.run["kind"] == "study":
        return against_baseline(facts, costs, design, overall)
    reference = stored_reference(facts)
    return against_reference(facts, reference, limits_of(facts)) if reference else None


def _design(facts: Facts, costs: Costs) -> Design:
    return Design(
        table=score_table(facts, costs),
        subjects=list(facts.overall),
        baseline=facts.baseline,
        margin=facts.run["margin"],
        controls=facts.controls.select("subject", "control").rows(),
        categories=category_slices(facts.tasks),
        slices=column_slices(facts.tasks, facts.settings.get("slices", [])),
        monitor=facts.monitor,
        labels=label_slices(facts.tasks),
        fields=field_tables(facts, costs),
    )


def _rubric(facts: Facts, costs: Costs, design: Design) -> list[Comparison]:
    if not (facts.is_of_agents and facts.baseline and facts.trials["rubric_score"].count()):
        return []
    table, baseline = score_table(facts, costs, score="rubric_score"), facts.baseline
    names = [name for name in facts.kinds if name != baseline]
    pairs = [Pair("rubric", OVERALL, name, baseline, table.sample(name, baseline)) for name in names]
    return compare(with_tasks(pairs), design.test, design.margin)
