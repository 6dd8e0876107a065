"""Downloads a model and keeps its converted form in the Hugging Face assets cache."""

import json
import logging
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock
from huggingface_hub import cached_assets_path, errors, snapshot_download
from huggingface_hub.utils import disable_progress_bars, validate_repo_id  # type: ignore[attr-defined]
from safetensors import SafetensorError
from tokenizers import Tokenizer

from worthit.models.local.convert import Config, Unsupported, check_supported, convert, end_ids, is_t5
from worthit.spec.errors import InputError

# Change this with anything that changes a converted folder, so that older ones are converted again.
_FORMAT = "int8-v1"
_SETTINGS = ["config.json", "generation_config.json", "tokenizer_config.json", "chat_template.jinja"]
_WEIGHTS = ["model.safetensors", "model-*-of-*.safetensors"]
_EXAMPLES = "local/HuggingFaceTB/SmolLM2-360M-Instruct or local/google/flan-t5-base"


@dataclass(frozen=True)
class Manifest:
    """What running a model takes besides its weights and tokenizer. T5 has no chat template."""

    context_tokens: int
    end_ids: list[int]
    chat_template: str | None
    template_tokens: dict[str, str]

    @classmethod
    def read(cls, folder: Path) -> "Manifest":
        return cls(**json.loads((folder / "manifest.json").read_bytes()))


def converted(repo_id: str, notify: Callable[[str], None]) -> Path:
    """The folder of the converted model. Only a model that isn't there yet needs the network."""
    with _explained(f"local/{repo_id}"):
        validate_repo_id(repo_id)
        folder = cached_assets_path("worthit", _FORMAT, "models") / repo_id.replace("/", "--")
        if not folder.exists():
            with FileLock(f"{folder}.lock"), _quiet_hub():
                if not folder.exists():
                    _build(repo_id, folder, notify)
        return folder


def _build(repo_id: str, folder: Path, notify: Callable[[str], None]) -> None:
    # The settings come first, so that no weights are fetched for a model that can't run.
    source = Path(snapshot_download(repo_id, allow_patterns=_SETTINGS))
    config = read_settings(source / "config.json")
    if not config:
        raise Unsupported("has no config.json")
    check_supported(config)
    manifest = _manifest(source, config)
    notify(f"Downloading {repo_id} from Hugging Face (first use only).")
    source = Path(snapshot_download(repo_id, allow_patterns=["tokenizer.json", *_WEIGHTS]))
    tokenizer = source / "tokenizer.json"
    shards = [shard for pattern in _WEIGHTS for shard in source.glob(pattern)]
    if not shards or not tokenizer.exists():
        raise Unsupported(f"has no {'tokenizer.json' if shards else 'model.safetensors'}")
    notify(f"Converting {repo_id} to int8 ({sum(shard.stat().st_size for shard in shards) / 1e6:,.0f} MB of weights).")
    draft = Path(f"{folder}.partial")
    shutil.rmtree(draft, ignore_errors=True)  # left by a conversion that was killed
    draft.mkdir()
    convert(config, shards, _tokenizer(tokenizer), draft)
    shutil.copyfile(tokenizer, draft / "tokenizer.json")
    (draft / "manifest.json").write_text(json.dumps(asdict(manifest)), encoding="utf-8")
    draft.rename(folder)


def read_settings(path: Path) -> dict[str, Any]:
    return dict(json.loads(path.read_bytes())) if path.exists() else {}


def _tokenizer(path: Path) -> Tokenizer:
    try:
        return Tokenizer.from_file(str(path))
    except Exception as error:  # tokenizers raises nothing narrower
        raise Unsupported(f"has a tokenizer.json that can't be read ({error})") from None


def _manifest(source: Path, config: Config) -> Manifest:
    if is_t5(config):
        return Manifest(config.get("n_positions", 512), end_ids(config), None, {})
    settings = read_settings(source / "tokenizer_config.json")
    template = settings.get("chat_template")
    if not isinstance(template, str):
        if not (path := source / "chat_template.jinja").exists():
            raise Unsupported("has no chat template, so it is not a chat model")
        template = path.read_text(encoding="utf-8")
    tokens = {
        name: token["content"] if isinstance(token, dict) else token
        for name in ("bos_token", "eos_token")
        if (token := settings.get(name))
    }
    ends = end_ids(config | read_settings(source / "generation_config.json"))
    return Manifest(config["max_position_embeddings"], ends, template, tokens)


@contextmanager
def _quiet_hub() -> Iterator[None]:
    logger = logging.getLogger("huggingface_hub")
    level = logger.level
    logger.setLevel(logging.CRITICAL)
    try:
        with disable_progress_bars():
            yield
    finally:
        logger.setLevel(level)


@contextmanager
def _explained(model: str) -> Iterator[None]:
    try:
        yield
    except errors.HFValidationError:
        raise InputError(f"{model}: this is not a Hugging Face id. Write one like {_EXAMPLES}.") from None
    except (Unsupported, KeyError) as error:
        problem = f"lacks the setting {error}" if isinstance(error, KeyError) else error
        raise InputError(
            f"{model} can't run locally: it {problem}. Choose a Llama-architecture chat model or a T5 model with "
            f"safetensors weights, such as {_EXAMPLES}, or serve this one and give its api_base."
        ) from None
    except errors.RepositoryNotFoundError:
        raise InputError(
            f"{model}: Hugging Face has no such model, or it is private or gated. Check the id, or set HF_TOKEN."
        ) from None
    except (errors.LocalEntryNotFoundError, errors.HTTPError) as error:  # type: ignore[attr-defined]
        cause = str(error.__cause__ or error).strip().partition("\n")[0]
        raise InputError(
            f"{model} could not be downloaded from Hugging Face ({cause}). "
            "Check the id and the connection: only the first use needs the network."
        ) from None
    except (SafetensorError, json.JSONDecodeError) as error:
        raise InputError(
            f"{model}: a downloaded file is damaged ({error}). Remove the model with `hf cache rm` and try again."
        ) from None
    except OSError as error:
        raise InputError(
            f"{model} could not be stored ({error}). Free some disk space, or point HF_HOME elsewhere."
        ) from None
