"""What each factor of a grid is worth, in words."""

from collections.abc import Iterator, Mapping
from typing import Any

from worthit.report.run.data import Effect
from worthit.spec import figures
from worthit.stages.rank.costs import Unit

_VERDICTS = {
    "better": "The gain is real.",
    "worse": "The loss is real.",
    "equivalent": "The scores are equivalent.",
    "inconclusive": "The difference in score may be chance.",
}


def effect_of(row: Mapping[str, Any], unit: Unit) -> Effect:
    effect = Effect(**row, sentence="")
    return effect.model_copy(update={"sentence": _sentence(effect, unit)})


def _sentence(effect: Effect, unit: Unit) -> str:
    change = _change(effect)
    if effect.verdict is None or effect.paired_delta is None:
        why = (
            "no task has scores for both"
            if effect.combinations
            else "they have no combination of the other factors in common"
        )
        return f"{change} can't be measured: {why}."
    moves = f"{'loses' if round(effect.paired_delta, 2) < 0 else 'adds'} {figures.score(abs(effect.paired_delta))}"
    spread = "" if effect.ci_low is None else f" ({figures.interval(effect.ci_low, effect.ci_high)})"
    times = figures.ratio(effect.cost_ratio, effect.cost_ratio_low, effect.cost_ratio_high)
    price = f" and costs {times} as much" if unit == "cost" else f" and takes {times} as many tokens"
    return f"{change} {moves}{spread}{price * (effect.cost_ratio is not None)}. {_VERDICTS[effect.verdict]}"


def reversal_warnings(effects: list[Effect]) -> Iterator[str]:
    for effect in effects:
        for reversal in effect.reversals:
            yield (
                f"{_change(effect)} raises the score with {reversal.factor} {figures.listed(reversal.better_with)},"
                f" but lowers it with {figures.listed(reversal.worse_with)}. Its average effect hides that, so compare"
                " the subjects themselves."
            )


def _change(effect: Effect) -> str:
    return f"Changing {effect.factor} from {effect.reference} to {effect.level}"
