"""The fields of the arena form, and the command line's messages in the words of that form."""

import re

from pydantic import BaseModel


class ArenaForm(BaseModel, str_strip_whitespace=True):
    """As typed, so that a mistake can be shown again with all the rest. A field is named as its flag is."""

    manifest: str = ""
    left: str = ""
    right: str = ""
    more: list[str] = []
    jobs: str = ""
    judge_model: str = ""
    allow_unsandboxed: bool = False
    meter: bool = False
    until_clear: bool = False
    runs: str = ""
    model: str = ""
    effort: str = ""
    budget: str = ""
    max_cost: str = ""
    name: str = ""
    min_runs: str = ""
    max_cv: str = ""
    tags: str = ""


LABELS = {
    "manifest": "Manifest",
    "left": "Left configuration",
    "right": "Right configuration",
    "jobs": "Trials at once",
    "judge_model": "Judge, for tasks with a rubric",
    "allow_unsandboxed": "If there is no sandbox, run with my own permissions",
    "meter": "Meter the agent's calls",
    "until_clear": "Stop when the answer is clear",
    "runs": "Repetitions for each side",
    "model": "Model",
    "effort": "Effort",
    "budget": "Budget per trial, in USD",
    "max_cost": "Ceiling on the whole run, in USD",
    "name": "Name",
    "min_runs": "Minimum repetitions",
    "max_cv": "Maximum spread of durations",
    "tags": "Tags, separated by commas",
}

_KEY = re.compile(r"^The options, (?P<name>[a-z_]+?)(_usd)?(\[\d+\])?:", re.MULTILINE)
# Commands and the user's own words are quoted, and stay as they are.
_FLAG = re.compile(
    r'`[^`]*`|"[^"]*"|(?P<verb>\bpass )?(?<![^ ])--(?P<name>[a-z-]+)( (?P<value>\d+)| \(in Python, [^)]*\))?'
)
_PRICE_FLAG = re.compile(r" or `--price [^`]*`")


def in_its_words(message: str) -> str:
    message = _PRICE_FLAG.sub(" in `worthit.yaml`", message)  # The form has no field for a price.
    return _KEY.sub(_for_key, _FLAG.sub(_for_flag, message))


def _for_key(found: re.Match[str]) -> str:
    return f'The field "{LABELS[found["name"]]}"' if found["name"] in LABELS else found[0]


def _for_flag(found: re.Match[str]) -> str:
    name = (found["name"] or "").replace("-", "_")
    if name not in LABELS:
        return found[0]
    if ArenaForm.model_fields[name].annotation is bool:
        return f'tick "{LABELS[name]}"' if found["verb"] else f'the option "{LABELS[name]}"'
    field = f'the field "{LABELS[name]}"'
    return f"{found['value']} in {field}" if found["value"] else field
