"""What makes two judgings' scores comparable: the judges, their instructions, and whether they compare pairs."""

from collections.abc import Mapping
from typing import Any

from worthit.spec.digest import digest


def judge_of(judging: Mapping[str, Any]) -> str:
    """In words."""
    words = ", ".join(sorted(judging["judge_models"])) or str(judging["kind"])
    if judging["is_pairwise"]:
        words += " in pairs"
    if instructions := judging["judge_instructions"]:
        words += f" with instructions {digest(instructions, length=6)}"
    return words


def judge_of_reference(reference: Mapping[str, Any]) -> str:
    """Takes a reference as it is stored with a later run. Earlier releases stored less of it."""
    judging = {"judge_models": reference["judges"], "kind": reference.get("judging_kind", "checks")}
    return judge_of(judging | {key: reference.get(key) for key in ("is_pairwise", "judge_instructions")})


def has_same_judge(reference: Mapping[str, Any], judging: Mapping[str, Any]) -> bool:
    """Where only outputs are compared, it doesn't matter who judged the reference."""
    if reference.get("is_all_in_pairs"):
        return bool(judging["is_pairwise"])
    return judge_of_reference(reference) == judge_of(judging)
