"""A provider's current models and their reasoning efforts, by litellm's list. Nothing here goes online.

The list has no release dates and no purposes, so both are read from the names.
"""

import re
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from typing import Any, Self

from worthit.models.library import litellm
from worthit.models.local import is_local
from worthit.models.price_list import listed_entry, listed_price, provider_of
from worthit.spec.model_settings import Price

EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")
NOTICE = timedelta(days=90)
"""A model that retires sooner is not worth moving to."""

# Bedrock puts the region and the vendor before the name, as in us.anthropic.claude-opus-5.
_PARTS = re.compile(r"(.*/)?((?:[a-z]+(?:-gov|\d\d)?\.)*)(.*)", re.DOTALL)
_SNAPSHOT = re.compile(r"[-@](20\d\d-\d\d-\d\d|\d\d-20\d\d|20\d{6}|\d{4}|00\d|default)(?=-|$)")
_REVISION = re.compile(r"-v\d(:\d)?$(?<=:\d)|(?<=\d)-v\d$|-\d:\d$")
_VERSION = re.compile(r"(?<![\d.])(\d)(?:[.-]?(\d\d?))?o?(?=-|$)")
_NO_TIER = {"", "v", "latest", "preview", "instruct", "it", "maas", "reasoning"}
_SPECIAL = re.compile(
    r"^ft:|:free|audio|realtime|search|image|moderation|guard|embed|transcribe|robotics|computer-use|customtools"
    r"|codex|coder|codestral|devstral|voxtral|router|multi-agent|rosalind|daybreak|mythos|healthcare|experimental"
    r"|\b(tts|live|omni|ocr|vision|code|build|cli|cyber|law|labs|exp|beta|gv\d)\b"
)
_SAME_FAMILY = {"o": "gpt", "chatgpt": "gpt"} | dict.fromkeys(("ministral", "magistral", "pixtral"), "mistral")
# These take low, medium and high whenever they reason. Of other families, the list has to say so.
_WITH_USUAL_EFFORTS = ("gpt", "gemini", "claude")


@dataclass(frozen=True)
class ModelName:
    route: str
    """Up to the last slash: the provider, and perhaps an API, a region or a vendor."""
    scope: str
    own: str

    @classmethod
    def of(cls, model: str) -> Self:
        parts = _PARTS.fullmatch(model)
        assert parts
        return cls(*parts.groups(""))

    @property
    def undated(self) -> str:
        return _SNAPSHOT.sub("", _REVISION.sub("", self.own))

    @property
    def family(self) -> str:
        """Such as gpt or claude. It tells the vendors apart where a provider serves several."""
        word = re.split(r"(?<!^fw)[^a-z]", self.own.lower().removeprefix("ft:"))[0]
        return _SAME_FAMILY.get(word, word)

    @property
    def version(self) -> float:
        """0 if it has none. It is a decimal, since Grok 4.20 came before 4.3."""
        found = _VERSION.search(self.undated.lower())
        return float(".".join(found.groups("0"))) if found else 0

    @property
    def tier(self) -> frozenset[str]:
        """The words that stay from one version to the next, such as flash and lite."""
        return frozenset(_VERSION.sub("", self.undated.lower(), count=1).split("-")) - _NO_TIER

    @property
    def recency(self) -> tuple[float, bool, bool, bool, str]:
        """Of a version's names, the best is its plain one. With no version, `latest` is the one that is kept up."""
        is_kept_up = ("latest" in self.own) != bool(self.version)
        return self.version, "preview" not in self.own, self.own == self.undated, is_kept_up, self.own


@dataclass(frozen=True)
class ListedModel:
    id: str
    provider: str
    price: Price
    entry: dict[str, Any]

    @property
    def name(self) -> ModelName:
        return ModelName.of(self.id)

    def retires_within(self, time: timedelta) -> bool:
        try:
            return date.fromisoformat(self.entry.get("deprecation_date", "")) <= datetime.now(UTC).date() + time
        except ValueError:
            return False

    def supports(self, feature: str) -> bool | None:
        """None if the list doesn't say."""
        return self.entry.get(f"supports_{feature}")

    @property
    def efforts(self) -> list[str]:
        """From the lowest. litellm lets more through, but sends them as one of these or leaves them to be refused."""
        if not self.supports("reasoning"):
            return []
        if declared := self.entry.get("reasoning_effort_levels"):
            return [effort for effort in EFFORTS if effort in declared]
        flags = {effort: self.supports(f"{effort}_reasoning_effort") for effort in EFFORTS}
        if self.name.family not in _WITH_USUAL_EFFORTS and not any(flags.values()):
            return []
        usual = {"low", "medium", "high"}
        if self.name.family == "claude" and not self.entry.get("thinking_always_on"):
            usual.add("none")
        return [effort for effort, flag in flags.items() if flag or (flag is None and effort in usual)]

    @property
    def default_effort(self) -> str | None:
        """None if it can't be told."""
        if not self.supports("reasoning"):
            return "none"
        if stated := self.entry.get("default_reasoning_effort"):
            return str(stated)
        if self.name.family == "claude":
            return (
                "high" if self.entry.get("thinking_always_on") or self.entry.get("thinking_on_by_default") else "none"
            )
        if self.name.family == "gemini" and "lite" in self.name.tier:
            return "none"
        # Some default to high. To assume less never makes a lower effort of the one that already runs.
        return "medium" if "medium" in self.efforts else None


def listed(model: str) -> ListedModel | None:
    if is_local(model) or not (entry := listed_entry(model)) or not (price := listed_price(model)):
        return None
    return ListedModel(model, str(provider_of(model)), price, entry)


def siblings(model: ListedModel) -> list[ListedModel]:
    """The other current, paid, general chat models of its family, by the same route and in the same region."""
    own = model.name
    names = {
        ModelName.of(key)
        for key, entry in litellm.model_cost.items()
        if entry.get("mode") == "chat" and entry.get("litellm_provider", "").startswith(model.provider)
    }
    family = [name for name in names if (name.scope, name.family) == (own.scope, own.family)]
    general = [name for name in family if not _SPECIAL.search(name.own.lower())]
    # Without its provider, a name could be read as another provider's.
    route = own.route if own.route.startswith(f"{model.provider}/") else f"{model.provider}/{own.route}"
    ids = {route + name.scope + name.own for name in _of_recent_versions(general) if not _is_same(name, own)}
    others = filter(None, map(listed, sorted(ids)))
    return [other for other in others if other.provider == model.provider and _is_on_offer(other)]


def _is_on_offer(model: ListedModel) -> bool:
    is_paid_chat = model.entry.get("mode") == "chat" and model.price.input > 0 and model.price.output > 0
    # Nothing else gives away the age of a model without a version.
    predates_tools = not model.name.version and not model.supports("function_calling")
    return is_paid_chat and not predates_tools and not model.retires_within(NOTICE)


def _of_recent_versions(names: list[ModelName]) -> list[ModelName]:
    """The newest generation and the one before. An alias that may move to a dearer model is only a last resort."""
    newest = max((int(name.version) for name in names), default=0)
    numbered = {name.tier for name in names if name.version}
    return [
        name
        for name in names
        if (name.version >= newest - 1 if name.version else not ("latest" in name.own and name.tier in numbered))
    ]


def _is_same(one: ModelName, other: ModelName) -> bool:
    return (one.tier, one.version) == (other.tier, other.version)
