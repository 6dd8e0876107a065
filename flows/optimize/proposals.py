"""Candidates for a benchmark that lists none: cheaper models of the baseline's provider, and lower efforts."""

import contextlib
import json
import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, NamedTuple

from worthit.models import access
from worthit.models.lineup import EFFORTS, ListedModel, ModelName, listed, siblings
from worthit.models.tokens import TOKENS_PER_IMAGE, likely_tokens
from worthit.spec.benchmark import DEFAULT_MODEL, Benchmark, Settings
from worthit.spec.errors import InputError
from worthit.spec.logged import PARAMETERS, LoggedRequest
from worthit.spec.model_settings import ModelSettings, Price, merged_params
from worthit.spec.subject import SINGLE_GENERATOR, Subject
from worthit.spec.task import Task

MAX_MODELS = 6
MAX_CANDIDATES = 8

Params = dict[str, Any]

# A model that rejects one of these goes without. Any other may say where a request goes, so it is never dropped.
_SHAPING = {*PARAMETERS, "output_config", "logprobs", "top_logprobs", "prediction", "min_p", "repetition_penalty"}
_REPLY_LIMITS = ("max_tokens", "max_completion_tokens")
_NAME_A_DEPLOYMENT = {"model_id", "deployment_id", "azure_deployment", "base_model"}
# The budgets of thinking that litellm sends for these efforts.
_BUDGETS = {"low": 1024, "medium": 2048}


class Proposals(NamedTuple):
    subjects: list[Subject]
    """Plain calls."""
    models: dict[str, ModelSettings]
    """To add to the settings, which have none of these models."""


def propose(baseline: Subject, tasks: Sequence[Task], settings: Settings) -> Proposals:
    """Nothing is called, so the account may turn out not to have some of the models."""
    if baseline.is_agent:
        raise _nothing(baseline, "it is an agent, which a plain call can't stand in for")
    call = _as_plain_call(baseline, settings)
    if not call.model:
        raise _nothing(baseline, "the log doesn't name its model")
    if not (model := _listed_as(call.model, baseline, settings)):
        raise _nothing(baseline, f"{call.model} is not on litellm's price list")
    today = _Today(call, model, tasks, settings, _in_use(baseline, tasks, settings))
    own = list(_on_own_model(today, is_pattern=baseline.pattern not in (None, SINGLE_GENERATOR)))
    cheaper = _on_cheaper_models(today, min(MAX_MODELS, MAX_CANDIDATES - len(own)))
    if not (own or cheaper):
        cause = f"litellm lists no lower reasoning effort for {model.id}, and no cheaper current model like it"
        raise _nothing(baseline, f"{cause} that can take these tasks and is reached in the same way")
    subjects = [
        each.model_copy(update={"name": f"{each.name}-proposed"}) if each.name == baseline.label else each
        for each in own + cheaper
    ]
    new = [str(each.model) for each in cheaper if each.model not in today.in_use]
    return Proposals(subjects, dict.fromkeys(new, today.connection) if today.connection != ModelSettings() else {})


def _nothing(baseline: Subject, cause: str) -> InputError:
    return InputError(
        f'No candidates can be proposed for "{baseline.label}": {cause}. List some under `subjects` or `grid`.'
    )


def _as_plain_call(baseline: Subject, settings: Settings) -> Subject:
    # Those of a user's own pattern are still among its options.
    for key in ("system", "template", "params", "tools"):
        if key in baseline.options:
            with contextlib.suppress(InputError):
                baseline = baseline.with_settings([key])
    model, params = baseline.model, baseline.params
    # A pattern whose roles name other providers may never call the default model that it was given.
    roles = [(found, role) for role in baseline.roles.values() if role.model and (found := listed(role.model))]
    named = [role.model for role in baseline.roles.values() if role.model]
    if model == DEFAULT_MODEL and named and all(found.provider != "openai" for found, _ in roles):
        model, params = named[0], {}
        if roles:
            _, dearest = max(roles, key=lambda pair: _level(_price(pair[0], settings)))
            model, params = dearest.model, dearest.params
    kept = {key: getattr(baseline, key) for key in ("system", "template", "tools")}
    return Subject(model=DEFAULT_MODEL).model_copy(update=kept | {"model": model, "params": params})


def _listed_as(model: str, baseline: Subject, settings: Settings) -> ListedModel | None:
    """A log may leave out the provider and add a date. The file's own name for that model says how it is reached."""
    if not baseline.is_logged or model in settings.models:
        return listed(model)
    name = ModelName.of(model)
    in_file = [*settings.models, *([settings.model] if "model" in settings.model_fields_set else [])]
    for other in in_file:
        spelling = ModelName.of(other)
        if spelling.undated == name.undated and name.route in ("", spelling.route):
            return listed(other)
    return listed(model) or listed(name.route + name.scope + name.undated)


def _in_use(baseline: Subject, tasks: Sequence[Task], settings: Settings) -> set[str]:
    """New settings for one of these models would replace the user's, or send other calls elsewhere."""
    users = [task.user.model for task in tasks if task.user]
    judges = settings.judges if users or any(task.needs_judge for task in tasks) else []
    roles = [role.model for role in baseline.roles.values()]
    baselines = settings.baseline_models if isinstance(settings, Benchmark) else []
    return set(filter(None, [*settings.models, *users, *judges, *roles, *baselines]))


@dataclass(frozen=True)
class _Needs:
    images: bool
    tools: bool
    schema: bool
    system: bool
    prefill: bool
    tokens: float

    def are_met_by(self, model: ListedModel) -> bool:
        # The list leaves the last two out for many models that have them.
        return (
            (not self.tools or bool(model.supports("function_calling")))
            and (not self.schema or bool(model.supports("response_schema")))
            and self.tokens <= (model.entry.get("max_input_tokens") or math.inf)
            and (not self.system or model.supports("system_messages") is not False)
            and (not self.prefill or model.supports("assistant_prefill") is not False)
        )


class _Today:
    """The baseline as one plain call, with all that its model's settings and the log add to it."""

    def __init__(
        self, call: Subject, model: ListedModel, tasks: Sequence[Task], settings: Settings, in_use: set[str]
    ) -> None:
        self.call, self.model, self.settings, self.in_use = call, model, settings, in_use
        self.given = self.settings_of(model)
        self.params = merged_params(_shaping(self.given.params), call.params)
        self.connection = ModelSettings(
            api_base=self.given.api_base,
            api_key_env=self.given.api_key_env,
            params=_not_shaping(self.given.params),
            max_retries=self.given.max_retries,
            requests_per_minute=self.given.requests_per_minute,
            timeout_s=self.given.timeout_s,
            batch=self.given.batch,
        )
        requests = [task.logged.request for task in tasks if task.logged]
        logged = Counter(_effort_in(request.params) for request in requests).most_common(1)
        self.asked_effort = _effort_in(call.params) or _effort_in(self.params) or (logged[0][0] if logged else None)
        self.effort = self.asked_effort or model.default_effort
        self.needs = self._needs(tasks, requests)

    def settings_of(self, model: ListedModel) -> ModelSettings:
        return self.settings.models.get(model.id, ModelSettings())

    def subject(self, name: str, model: ListedModel, params: Params) -> Subject:
        return self.call.model_copy(update={"name": name, "model": model.id, "params": params})

    def _needs(self, tasks: Sequence[Task], requests: list[LoggedRequest]) -> _Needs:
        call = self.call
        formats = [params.get("response_format") for params in (self.params, *(each.params for each in requests))]
        has_tools = any(task.tools for task in tasks) or any(request.tools for request in requests)
        longest = max(map(_tokens, tasks), default=0) + likely_tokens(str(call.system or ""), str(call.template or ""))
        return _Needs(
            images=any(task.images for task in tasks),
            tools=has_tools if call.tools is None else bool(call.tools),
            schema=any(isinstance(each, dict) and each.get("type") == "json_schema" for each in formats),
            system=bool(call.system or self.settings.system or any(task.system for task in tasks)),
            prefill=any(request.after and request.after[-1].get("role") == "assistant" for request in requests),
            # The length is only an estimate, and a context as large as today's will do.
            tokens=min(longest, self.model.entry.get("max_input_tokens") or math.inf),
        )


def _tokens(task: Task) -> float:
    request = task.logged.request if task.logged else LoggedRequest()
    logged = [*request.before, *request.after, *request.tools]
    history = [] if request.before else [message.content for message in task.history]
    texts = [task.system, task.prompt, *task.turns[1:], *history, json.dumps(logged, ensure_ascii=False)]
    counted = task.logged.answer.input_tokens if task.logged and task.logged.answer else None
    return max(counted or 0, likely_tokens(*texts) + TOKENS_PER_IMAGE * len(task.images))


def _on_own_model(today: _Today, *, is_pattern: bool) -> Iterator[Subject]:
    model, params, name = today.model, today.call.params, today.model.name.undated
    if model.retires_within(timedelta()) or (today.needs.images and not access.takes_images(model.id, today.given)):
        return
    if is_pattern and _takes(model, today.given, params):
        yield today.subject(f"plain-{name}", model, params)
    # A subject can't take back its model's parameters, and these would win over an effort.
    if today.effort not in EFFORTS or _without_thinking(today.given.params) != today.given.params:
        return
    lower = [effort for effort in reversed(model.efforts) if EFFORTS.index(effort) < EFFORTS.index(today.effort)]
    tried = {effort: _without_thinking(params) | {"reasoning_effort": effort} for effort in lower}
    taken = [effort for effort in lower if _takes(model, today.given, tried[effort])]
    for effort in dict.fromkeys([*taken[:2], *taken[-1:]]):
        yield today.subject(f"{name}-effort-{effort}", model, tried[effort])


def _on_cheaper_models(today: _Today, most: int) -> list[Subject]:
    # With one of these, the same deployment would answer under every name.
    params = today.given.params | today.call.params
    if "/deployments/" in (today.given.api_base or "") or params.keys() & _NAME_A_DEPLOYMENT:
        return []
    newest: dict[frozenset[str], tuple[ListedModel, Params]] = {}
    for model in sorted(siblings(today.model), key=lambda each: each.name.recency, reverse=True):
        if model.name.tier in newest or not _is_cheaper(model, today) or not today.needs.are_met_by(model):
            continue
        settings = _settings_for(model, today)
        if settings is None or (today.needs.images and not access.takes_images(model.id, settings)):
            continue
        if (taken := _params_for(model, settings, today)) is not None:
            newest[model.name.tier] = model, taken
    chosen = _spread([model for model, _ in newest.values()], today.settings, most)
    return [today.subject(model.name.undated, *newest[model.name.tier]) for model in chosen]


def _price(model: ListedModel, settings: Settings) -> Price:
    return settings.models.get(model.id, ModelSettings()).price or model.price


def _is_cheaper(model: ListedModel, today: _Today) -> bool:
    """For any mix of input and output."""
    price, usual = _price(model, today.settings), _price(today.model, today.settings)
    savings = round(usual.input - price.input, 9), round(usual.output - price.output, 9)
    return min(savings) >= 0 and max(savings) > 0


def _level(price: Price) -> float:
    """On a scale of ratios, for the usual three tokens read to one written."""
    return math.log(max(3 * price.input + price.output, 1e-3))


def _spread(models: list[ListedModel], settings: Settings, most: int) -> list[ListedModel]:
    """The newest in each band of prices, and then the newest of the rest. They come newest first, and go by price."""
    levels = {model.id: _level(_price(model, settings)) for model in models}
    lowest, highest = min(levels.values(), default=0), max(levels.values(), default=0)
    bands: dict[int, ListedModel] = {}
    for model in models:
        bands.setdefault(round((levels[model.id] - lowest) / (highest - lowest or 1) * (most - 1)), model)
    chosen = [*bands.values(), *(model for model in models if model not in bands.values())][:most]
    return sorted(chosen, key=lambda model: levels[model.id], reverse=True)


def _settings_for(model: ListedModel, today: _Today) -> ModelSettings | None:
    """None if it can't be reached as the baseline is without changing what the user has set up."""
    if model.id not in today.in_use:
        return today.connection
    given = today.settings_of(model)
    return given if _destination(given) == _destination(today.given) else None


def _destination(settings: ModelSettings) -> tuple[str | None, str | None, Params]:
    return settings.api_base, settings.api_key_env, _not_shaping(settings.params)


def _params_for(model: ListedModel, settings: ModelSettings, today: _Today) -> Params | None:
    """Those of the baseline that the model takes. None if it rejects one that it can't do without."""
    wanted = _with_like_effort(today.params, model, today)
    for name in _REPLY_LIMITS:
        if isinstance(wanted.get(name), int) and (most := model.entry.get("max_output_tokens")):
            wanted[name] = min(wanted[name], most)
    # What the user has set for this model stands.
    theirs = set(_shaping(settings.params))
    for names in (_REPLY_LIMITS, ("reasoning_effort", "thinking", "output_config")):
        if theirs.intersection(names):
            theirs.update(names)
    wanted = {name: value for name, value in wanted.items() if name not in theirs}
    if _takes(model, settings, wanted):
        return wanted
    taken = {name: value for name, value in wanted.items() if name not in _SHAPING or name == "response_format"}
    if not _takes(model, settings, taken):
        return None
    # The effort goes first, since it decides whether some models take a temperature.
    for name in sorted(wanted.keys() - taken.keys(), key=lambda name: (name != "reasoning_effort", name)):
        if _takes(model, settings, taken | {name: wanted[name]}):
            taken[name] = wanted[name]
    return taken


def _with_like_effort(params: Params, model: ListedModel, today: _Today) -> Params:
    """Left to its default, a model could reason far more than the baseline, and so cost more or be cut off."""
    effort = today.effort
    if effort not in EFFORTS or not (today.asked_effort or effort == "none"):
        return dict(params)
    if today.asked_effort in model.efforts:
        return dict(params)
    others = {name: value for name, value in _without_thinking(params).items() if name != "reasoning_effort"}
    if not model.efforts or effort == model.default_effort:
        return others
    at_least = [each for each in model.efforts if EFFORTS.index(each) >= EFFORTS.index(effort)]
    return others | {"reasoning_effort": at_least[0] if at_least else model.efforts[-1]}


def _effort_in(params: Mapping[str, Any]) -> str | None:
    for given in (params.get("reasoning_effort"), params.get("output_config")):
        if isinstance(effort := given.get("effort") if isinstance(given, dict) else given, str):
            return "none" if effort == "disable" else effort
    if not isinstance(thinking := params.get("thinking"), dict):
        return None
    if thinking.get("type") == "disabled" or (budget := thinking.get("budget_tokens")) == 0:
        return "none"
    fitting = (effort for effort, most in _BUDGETS.items() if isinstance(budget, int) and 0 < budget <= most)
    return next(fitting, "high")


def _without_thinking(params: Params) -> Params:
    """Without the other ways to set an effort."""
    kept = {name: value for name, value in params.items() if name not in ("thinking", "output_config")}
    config = params.get("output_config")
    rest = {name: value for name, value in config.items() if name != "effort"} if isinstance(config, dict) else config
    return kept | {"output_config": rest} if rest else kept


def _takes(model: ListedModel, settings: ModelSettings, params: Params) -> bool:
    merged = settings.with_params(params)
    return not merged.params or not access.rejection(model.id, merged)


def _shaping(params: Params) -> Params:
    return {name: value for name, value in params.items() if name in _SHAPING}


def _not_shaping(params: Params) -> Params:
    return {name: value for name, value in params.items() if name not in _SHAPING}
