"""Tells from an error of litellm what went wrong, and so whether to try again, fail the trial or stop."""

import enum
import re
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Any

from worthit.models.reply import BAD_TOOL_CALL_ENDINGS, BrokenReply, UnusableRequest, json_object
from worthit.spec.errors import Incomplete

LONGEST_RETRY_AFTER_S = 120
LONGEST_MESSAGE = 600
SERVICE = "The service of "
"""Before a subject's name, in the place of a model."""
TASKS_OF_AN_OUTAGE = 3
"""When so many fail and none is answered meanwhile, the fault is not the tasks'."""


class ProviderFailure(Incomplete):
    """The provider is down, out of quota, or refuses the key or the request."""


class Rejected(ProviderFailure):
    """A request keeps failing, and the cause may lie in its task. Other tasks go on, and show whether it does."""

    def __init__(self, cause: str, hint: str, *, is_bad_request: bool = False, status: int | None = None) -> None:
        super().__init__(f"{cause} {hint}")
        self.cause, self.is_bad_request, self.status = cause, is_bad_request, status
        self._hint = hint

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.cause, self._hint)


class Deferred(Incomplete):
    """A request waits for a batch. Its trial is left, and replayed in the next round."""


class ContextOverflow(Exception):
    """The request is too long for the model."""


class Kind(enum.Enum):
    TRANSIENT = enum.auto()
    BROKEN_OFF = enum.auto()
    OVERFLOW = enum.auto()
    FILTERED = enum.auto()
    BAD_TOOL_CALL = enum.auto()
    LONG_WAIT = enum.auto()
    QUOTA = enum.auto()
    KEY = enum.auto()
    MODEL = enum.auto()
    REQUEST = enum.auto()


_HINTS = {
    Kind.TRANSIENT: "Wait until the provider is back; if it limits your rate, set `requests_per_minute`.",
    Kind.BROKEN_OFF: "Wait until the provider is back.",
    Kind.LONG_WAIT: "Wait for as long as the provider asks.",
    Kind.QUOTA: "Add credit or raise the limit, or wait for the quota to renew.",
    Kind.KEY: "Check the key, and that it may use this model.",
    Kind.MODEL: "Check the model's id and its `api_base`.",
    Kind.REQUEST: "Check the model's id, its `params` under `models`, and its address.",
}
_NO_KEY_HINT = (
    "A server that is named in `api_base` gets no key unless you name one. Add `api_key_env` to this model's settings,"
    " with the name of the variable that contains the key."
)
# Gemini words its limits by the minute as OpenAI words a spent quota, but says when to retry.
_QUOTA = re.compile(
    r"insufficient.(quota|credits|balance|funds)|exceeded your current quota(?!.*retry in)|credit.balance"
    r"|(billing.hard|usage|spend(ing)?|key).limit|free-models-per-day|request too large for .* per min",
    re.IGNORECASE | re.DOTALL,
)
_OVERFLOW = re.compile(
    r"context[_ ]?(length|window|size|limit)|(prompt|input) is too long|maximum (model|prompt) length", re.IGNORECASE
)
_CONTEXT_TOKENS = re.compile(r"maximum context length is (\d+)")
_FILTERED = re.compile(
    r"content[_ ]?(management )?(policy|filter)|(bio|cyber)_policy|invalid_prompt|safety system|content exists risk"
    r"|data_?inspection_?failed",
    re.IGNORECASE,
)
_BAD_TOOL_CALL = re.compile("|".join(["tool_use_failed", "error parsing tool call", *BAD_TOOL_CALL_ENDINGS]))
_DAILY_QUOTA = re.compile(r"quotaId\W+\w*PerDay")
_RETRY_DELAY = re.compile(r"retryDelay\W+(\d+(?:\.\d+)?)s")
_MODERATED = re.compile(r"requires moderation", re.IGNORECASE)
_NAMES_THE_SCHEMA = re.compile(
    r"response_format|json_schema|output_format|structured output|the requested parameters", re.IGNORECASE
)
_SET_UP_ERRORS = {"ImportError", "ModuleNotFoundError", "InvalidURL", "UnsupportedProtocol"}
_WRAPPING = re.compile(
    r"^(litellm\.\w+: |\w+Error( -|:) |\w+Exception( -|:)? )+|(To drop [^`]{,60}|Handle with )`litellm.*",
    re.DOTALL,
)


@dataclass(eq=False)
class Fault(Exception):
    kind: Kind
    message: str
    is_free: bool = False
    """Refused, or never sent. Otherwise the provider may have charged for it."""
    retry_after_s: float = 0
    is_rate_limit: bool = False
    has_arrived: bool = True
    """False if the request never reached the provider."""
    status: int | None = None
    is_from_batch: bool = False

    @property
    def may_be_about_schema(self) -> bool:
        return self.kind is Kind.REQUEST or bool(_NAMES_THE_SCHEMA.search(self.message))

    @property
    def may_be_about_task(self) -> bool:
        return (
            self.kind in (Kind.REQUEST, Kind.TRANSIENT, Kind.BROKEN_OFF) and self.has_arrived and not self.is_rate_limit
        )

    def as_failure(self, model: str, tries: int, *, is_about_task: bool, is_key_withheld: bool) -> ProviderFailure:
        what = f"failed {tries} times in a row" if self.kind is Kind.TRANSIENT and tries > 1 else "failed"
        cause, hint = f"{model} {what}: {self.message.rstrip('.')}.", _HINTS[self.kind]
        if model.startswith(SERVICE):
            hint = "Check that it is up, and the subject's `url`, `headers` and `body`."
        elif self.kind is Kind.KEY and is_key_withheld:
            hint = _NO_KEY_HINT
        if not is_about_task:
            return ProviderFailure(f"{cause} {hint}")
        return Rejected(cause, hint, is_bad_request=self.kind is Kind.REQUEST, status=self.status)


def diagnose(error: Exception, body: Mapping[str, Any], reply_limit: int | None, mask: Callable[[str], str]) -> Fault:
    """`body` is what came with a good status. `mask` hides secrets before the text is cut, or half a key would stay."""

    def fault(kind: Kind, words: str, **more: Any) -> Fault:
        return Fault(kind, " ".join(mask(words).split())[:LONGEST_MESSAGE], **more)

    if isinstance(error, UnusableRequest):
        return fault(Kind.REQUEST, str(error))
    if isinstance(error, TimeoutError | BrokenReply):
        return fault(Kind.TRANSIENT, str(error) or "no reply within `timeout_s`")
    causes = {type(cause).__name__: cause for cause in _chain(error)}
    words = plain_words(error)
    if missing := causes.get("KeyError"):
        words = f"the reply lacks the field {missing}"
    if unreachable := causes.get("ConnectError"):
        return fault(Kind.TRANSIENT, re.sub(r" ssl:\S.*? \[", " [", str(unreachable)), is_free=True, has_arrived=False)
    if _BAD_TOOL_CALL.search(words):
        return fault(Kind.BAD_TOOL_CALL, words)
    if refusal := getattr(causes.get("HTTPStatusError"), "response", None):
        own_words, codes = _own_words(json_object(refusal.text))
        words = f"HTTP {refusal.status_code}: {own_words or refusal.text or refusal.reason_phrase}"
        kind = _kind(refusal.status_code, f"{type(error).__name__} {codes} {words}", reply_limit)
        wait_s = max([_retry_after_s(refusal.headers), *map(float, _RETRY_DELAY.findall(codes))])
        if kind is Kind.TRANSIENT and wait_s > LONGEST_RETRY_AFTER_S:
            kind, words = Kind.LONG_WAIT, f"asked to wait {wait_s:.0f} s. {words}"
        is_free, is_rate_limit = kind is not Kind.BAD_TOOL_CALL, refusal.status_code in (402, 429)
        return fault(
            kind, words, is_free=is_free, retry_after_s=wait_s, is_rate_limit=is_rate_limit, status=refusal.status_code
        )
    status = _status(error)
    if not body:  # No reply came, or litellm refused to send the request.
        is_unusable = bool(causes.keys() & _SET_UP_ERRORS) or "credentials encoded in URL" in words
        kind = Kind.REQUEST if is_unusable else _kind(status or 500, f"{type(error).__name__} {words}", reply_limit)
        return fault(kind, words, is_free=kind is not Kind.TRANSIENT, has_arrived=kind is Kind.TRANSIENT)
    own_words, codes = _own_words(body) if body.get("error") else (words, "")
    kind = _kind(status or 400, f"{codes} {own_words}", reply_limit)
    if kind in (Kind.REQUEST, Kind.MODEL, Kind.TRANSIENT):
        return fault(Kind.TRANSIENT, f"HTTP 200 with no answer: {own_words}")
    return fault(kind, own_words, is_free=kind is not Kind.FILTERED)


def plain_words(error: Exception) -> str:
    return _WRAPPING.sub("", str(error).partition("\nTraceback")[0]).strip() or type(error).__name__


def _kind(status: int, evidence: str, reply_limit: int | None) -> Kind:
    """OVERFLOW and FILTERED lead to a score, so only a status that blames the request's text can give them."""
    if _BAD_TOOL_CALL.search(evidence):
        return Kind.BAD_TOOL_CALL
    if status == 429 and "quotaId" in evidence:  # Gemini words every limit alike, and names it in the details.
        return Kind.QUOTA if _DAILY_QUOTA.search(evidence) else Kind.TRANSIENT
    if status == 402:  # OpenRouter holds credit back for requests in flight, and frees it when they end.
        return Kind.TRANSIENT if "in_flight_budget_exhausted" in evidence else Kind.QUOTA
    if status in (400, 403, 413, 429) and _QUOTA.search(evidence):
        return Kind.QUOTA
    if status in (408, 409, 425, 429) or not 400 <= status < 500:
        return Kind.TRANSIENT
    if status == 403 and _MODERATED.search(evidence):
        return Kind.FILTERED
    if status in (401, 403) or "AuthenticationError" in evidence:
        return Kind.KEY
    if status == 404:
        return Kind.MODEL
    if status == 413 or _OVERFLOW.search(evidence):
        context = _CONTEXT_TOKENS.search(evidence)
        # A `max_tokens` that leaves room for no prompt at all is the settings' fault, not the subject's.
        return Kind.REQUEST if context and (reply_limit or 0) >= int(context[1]) else Kind.OVERFLOW
    return Kind.FILTERED if _FILTERED.search(evidence) else Kind.REQUEST


def _own_words(body: Mapping[str, Any]) -> tuple[str, str]:
    """The provider's message, and its codes. A router passes on the real cause as `metadata.raw`."""
    error = body.get("error") or body
    if not isinstance(error, Mapping):
        return str(error), ""
    metadata = error.get("metadata")
    metadata = metadata if isinstance(metadata, Mapping) else {}
    parts = [error.get("message"), metadata.get("raw")]
    codes = " ".join(
        str(code) for code in (*map(error.get, ("type", "code", "details")), metadata.get("reason")) if code
    )
    return ": ".join(str(part) for part in parts if part), codes


def _status(error: Exception) -> int | None:
    status = str(getattr(error, "status_code", ""))
    return int(status) if status.isdecimal() else None


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ or error.__context__


def _retry_after_s(headers: Mapping[str, str]) -> float:
    for name, seconds in (("retry-after-ms", 0.001), ("retry-after", 1)):
        if re.fullmatch(r"\d+(\.\d+)?", value := headers.get(name, "")):
            return float(value) * seconds
    try:
        return max(0.0, parsedate_to_datetime(value).timestamp() - time.time())
    except ValueError:
        return 0
