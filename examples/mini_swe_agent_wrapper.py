"""Runs mini-swe-agent 2.4 as a coding agent, and gives it the clone's AGENTS.md.

Copy this to bench/mini.py, and put `auth: {env: [OPENAI_API_KEY]}` into worthit.yaml. Then:

    python -m venv ~/mini && ~/mini/bin/pip install mini-swe-agent==2.4.6
    worthit bench scaffold --agent "$HOME/mini/bin/python {manifestDir}/mini.py {prompt}"
    worthit bench arena --left bare --right current --model openai/gpt-5.4-mini --budget 0.50
"""

import json
import os
import sys
from pathlib import Path

import litellm.cost_calculator  # noqa: F401  mini-swe-agent uses it, and litellm 1.114 no longer imports it by itself.
from minisweagent.agents.default import DefaultAgent
from minisweagent.config import get_config_from_spec
from minisweagent.environments.local import LocalEnvironment
from minisweagent.models import get_model

name, config = os.environ["PREFLIGHT_BENCH_MODEL"], get_config_from_spec("mini.yaml")
budget = float(os.environ.get("PREFLIGHT_BENCH_BUDGET_USD", 0))
agent = DefaultAgent(
    get_model(name, config["model"]),
    LocalEnvironment(**config["environment"]),
    **config["agent"] | {"cost_limit": budget, "step_limit": 100},
)
notes = Path("AGENTS.md").read_text() if Path("AGENTS.md").exists() else ""
ending = None
try:
    ending = agent.run(f"{sys.argv[1]}\n\n{notes}")["exit_status"]
finally:
    replies = filter(None, (message.get("extra", {}).get("response") for message in agent.messages))
    metrics = {"model": name, "costUsd": agent.cost, "tokens": sum(it["usage"]["total_tokens"] for it in replies)}
    if ending == "LimitsExceeded":
        metrics["limiter"] = "budget" if 0 < budget <= agent.cost else "turns"
    Path(os.environ["PREFLIGHT_METRICS"]).write_text(json.dumps(metrics))
sys.exit(0 if ending == "Submitted" else ending)
