"""What was found in a coding agent's trial, in the words that `show` and the app share."""

from worthit.report.trials.trial import Trial

FINDINGS = {
    "broken_tests": "Tests that the agent broke",
    "changed_in_checkout": "Changed in your own checkout",
    "copied_from_solution": "Repeated from the reference solution",
}
PART_COLUMNS = ["part", "loaded", "used"]

_KINDS = {"skill": "skill", "mcp-server": "MCP server", "import": "import"}
_ANSWERS = {True: "yes", False: "no", None: "unknown"}


def findings(trial: Trial) -> dict[str, str]:
    """By label."""
    found = {label: trial.details[key] for key, label in FINDINGS.items() if key in trial.details}
    return {label: "\n".join(value) if isinstance(value, list) else value for label, value in found.items()}


def part_rows(trial: Trial) -> list[list[str]]:
    return [
        [
            part_label(part["kind"], part["name"]),
            ": ".join(filter(None, [_ANSWERS[part["is_loaded"]], part["cause"]])),
            _ANSWERS[part["is_used"]],
        ]
        for part in trial.details.get("parts", ())
    ]


def part_label(kind: str, name: str) -> str:
    return f"{_KINDS.get(kind, kind)} {name}"
