"""The home folder, and the variables that keep our libraries quiet and offline."""

import os
import re
from pathlib import Path

from worthit.spec.errors import InputError

Home = str | Path | None
DEFAULT_HOME = ".worthit"

_URL = re.compile(r"[A-Za-z][\w+.-]+(::\w+)*:/")  # As a Path, it has lost its second slash.

LIBRARY_DEFAULTS = {
    "DO_NOT_TRACK": "1",
    "GX_ANALYTICS_ENABLED": "false",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
    "LITELLM_LOCAL_BLOG_POSTS": "True",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_LOG": "CRITICAL",
    "LITELLM_MODE": "PRODUCTION",  # Or litellm loads a .env that it finds above its own folder.
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "PREFECT_LOGGING_LEVEL": "CRITICAL",
    "PREFECT_LOGGING_INTERNAL_LEVEL": "CRITICAL",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_SERVER_LOGGING_LEVEL": "CRITICAL",
    "PREFECT_TELEMETRY_ENABLE_RESOURCE_METRICS": "false",
}


def quiet_libraries() -> None:
    """Has to run before litellm, Prefect or Great Expectations is imported."""
    for name, value in LIBRARY_DEFAULTS.items():
        os.environ.setdefault(name, value)


def home_folder(home: Home = None) -> Path:
    given = home or os.environ.get("WORTHIT_HOME") or DEFAULT_HOME
    if _URL.match(str(given)):
        raise InputError(
            f"{'--home' if home else 'WORTHIT_HOME'} is a URL, but the home has to be a local directory. To share runs,"
            " give the URL as --remote or WORTHIT_REMOTE, and use `worthit push` and `worthit pull`."
        )
    return Path(given).expanduser().absolute()
