"""`local/<Hugging Face id>` models, which run in this process behind litellm."""

from collections.abc import Callable
from importlib.util import find_spec

from worthit.spec.environment import quiet_libraries
from worthit.spec.errors import InputError
from worthit.spec.model_settings import LOCAL_PREFIX

__all__ = ["LOCAL_PREFIX", "is_local", "prepare", "require_extra"]

_EXTRA = ("ctranslate2", "huggingface_hub", "jinja2", "numpy", "safetensors", "tokenizers")

quiet_libraries()  # The modules in here import litellm and the hub's client.


def is_local(model: str) -> bool:
    return model.startswith(LOCAL_PREFIX)


def require_extra() -> None:
    """Refuse to go on without the packages that local models need. It imports none of them."""
    missing = [name for name in _EXTRA if find_spec(name) is None]
    if missing:
        raise InputError(
            f"Local models need packages that are not installed ({', '.join(missing)}). "
            "Run: pip install 'worthit[local]'"
        )


def prepare(repo_id: str, notify: Callable[[str], None]) -> None:
    """Make `local/<repo_id>` answer through `litellm.acompletion`. `notify` hears of each slow step."""
    require_extra()
    from worthit.models.local.provider import PROVIDER

    PROVIDER.add(repo_id, notify)
