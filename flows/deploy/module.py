"""Writes a plain call or a cascade as a Python module that needs only litellm."""

import dataclasses
import re
from pathlib import Path
from types import ModuleType
from typing import Any
from urllib.parse import unquote

import jinja2

import worthit.data
from worthit import answers
from worthit.flows.deploy.chosen import Chosen
from worthit.flows.deploy.copied_code import import_lines, private_copies, sibling_import, whole_copy
from worthit.flows.deploy.literals import Code, Variables, literal
from worthit.flows.deploy.new_files import NewFile, Written
from worthit.models import optional_params, reply
from worthit.models.access import call_arguments
from worthit.models.keys import key_as_code
from worthit.models.local import is_local
from worthit.models.price_list import provider_of
from worthit.patterns import _final_answers, default_registry
from worthit.runtime.subjects import PythonSubject, resolve
from worthit.spec import logged, short_answers
from worthit.spec.figures import listed
from worthit.spec.model_settings import ModelSettings, merged_params
from worthit.spec.subject import CASCADE, SINGLE_GENERATOR, PromptFile, Subject
from worthit.spec.task import Task

MODULE = "answer.py"

_TEMPLATE = Path(worthit.data.__file__).with_name("deploy") / "answer.py.jinja"
_IMPORTS = [
    "import copy",
    "import random",
    "import time",
    "from dataclasses import dataclass",
    "from typing import Any",
]
_ADDRESS = re.compile(r"(?P<scheme>\w+://)(?:(?P<login>[^/]*)@)?(?P<place>[^?]*)\??(?P<query>.*)", re.DOTALL)


def module_of(chosen: Chosen) -> Written:
    if obstacle := _obstacle(chosen):
        return Written([], [f"There is no Python module, since {obstacle}. The benchmark file has its settings."])
    subject, variables = _resolved(chosen.subject), Variables()
    calls = {role: _call(chosen, subject, role, variables) for role in _roles(subject)}
    options = subject.arguments
    has_claude = any("claude" in subject.model_for(role)[0] for role in calls)
    replays_to_claude = chosen.is_from_logs and has_claude
    needs_companions = "escalate" in calls and not options.get("compare")
    wanted: dict[ModuleType, list[str]] = {
        short_answers: [f"{kind}_answer" for kind in options.get("compare") or ()],
        reply: ["answer_in", "_BROKEN_OFF", *["tool_arguments"] * chosen.is_from_logs],
        logged: ["text_of", *["calls_as_output"] * chosen.is_from_logs, *["with_prefill"] * replays_to_claude],
        optional_params: ["not_set_by", "named_first"] * chosen.is_from_logs,
    }
    copies = private_copies(wanted)
    shared_system = _prompt(chosen.settings.system)
    settings = literal([shared_system, *calls.values()])
    needed = {
        "import os": "os.environ" in settings,
        "import base64": "base64.b64encode" in settings,
        "import warnings": chosen.is_from_logs,
        "from pathlib import Path": "_prompt(" in settings,
        "from concurrent.futures import ThreadPoolExecutor": "escalate" in calls,
    }
    environment = jinja2.Environment(trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined)
    environment.filters["literal"] = literal
    source = environment.from_string(_TEMPLATE.read_text("utf-8")).render(
        name=subject.name,
        run_id=chosen.run_id,
        imports=import_lines([*_IMPORTS, *copies.imports, *(line for line, is_needed in needed.items() if is_needed)]),
        needs_client=any("client" in call["arguments"] for call in calls.values()),
        companion=needs_companions and sibling_import("_final_answers", "final_answers as _final_answers"),
        reads_files=needed["from pathlib import Path"],
        shared_system=shared_system,
        calls=calls,
        options={key: options.get(key) for key in ("n", "compare", "labels", "ignore")},
        is_from_logs=chosen.is_from_logs,
        usual_params=_usual_params(chosen.tasks),
        drops_tools=chosen.subject.tools == [],
        replays_to_claude=replays_to_claude,
        caches_system=replays_to_claude and any(task.logged and task.logged.caches_system for task in chosen.tasks),
        copies=copies.definitions,
    )
    files = [NewFile(MODULE, f"{source.rstrip()}\n".encode(), "The function `answer`, which needs only litellm.")]
    for name, module in {"_final_answers.py": _final_answers, "_answers.py": answers}.items():
        if needs_companions:
            files.append(NewFile(name, whole_copy(module).encode(), f"Helps {MODULE} tell whether replies agree."))
    named = [f"{name} (in {place})" for name, place in variables.places.items()]
    note = f"A run stores no credentials, so {MODULE} reads them from {listed(named)}." if named else None
    return Written(files, [note] if note else [])


def _obstacle(chosen: Chosen) -> str | None:
    subject = chosen.subject
    if subject.is_agent:
        return "the subject is your own agent"
    if subject.pattern not in (None, SINGLE_GENERATOR, CASCADE):
        return "only a plain call or a cascade can be written as one"
    resolved = _resolved(subject)
    if any(is_local(resolved.model_for(role)[0]) for role in _roles(resolved)):
        return "a local/ model runs only inside worthit"
    if subject.tools or (subject.tools is None and any(task.tools for task in chosen.tasks)):
        return "the subject uses tools that worthit runs"
    return None


def _resolved(subject: Subject) -> PythonSubject:
    """With its prompts left in their files."""
    bare = Subject(pattern=subject.pattern or SINGLE_GENERATOR, options=subject.options)
    return dataclasses.replace(resolve(bare, default_registry()), name=subject.label, spec=subject)


def _roles(subject: PythonSubject) -> list[str]:
    if subject.spec.pattern != CASCADE:
        return ["answer"]
    return ["first", "second", "escalate"] if subject.arguments.get("pair") else ["sample", "escalate"]


def _call(chosen: Chosen, subject: PythonSubject, role: str, variables: Variables) -> dict[str, Any]:
    """The fields of the module's `_Call`."""
    (model, params), own = subject.model_for(role), subject.role(role)
    settings = chosen.settings.models.get(model, ModelSettings())
    arguments = merged_params(call_arguments(model, ModelSettings(params=settings.params)), params)
    arguments = variables.unmasked(arguments, model)
    if key := key_as_code(model, settings):
        arguments["api_key"] = Code(key)
    if settings.api_base:
        arguments |= _address(model, settings.api_base, arguments, variables)
    fields = {
        "arguments": arguments | {"timeout": settings.timeout_s},
        "system": _prompt(subject.spec.system if own.system is None else own.system),
        "templates": [_prompt(template) for template in (subject.spec.template, own.template) if template] or None,
    }
    return {name: value for name, value in fields.items() if value is not None}


def _address(model: str, api_base: str, arguments: dict[str, Any], variables: Variables) -> dict[str, Any]:
    """As in `call_arguments`, but for a URL whose login and keys are masked."""
    url, provider = _ADDRESS.fullmatch(api_base), provider_of(model)
    assert url
    query = {name: unquote(value) for name, _, value in (part.partition("=") for part in url["query"].split("&"))}
    base = url["scheme"] + url["place"]
    found: dict[str, Any] = {"api_base": f"{base}?{url['query']}" if url["query"] else base}
    if provider == "azure" and "api-version" in query:
        found = {"api_base": base.removesuffix("/chat/completions")}
        found |= {} if "api_version" in arguments else {"api_version": query["api-version"]}
    elif provider == "openai" and url["query"]:
        base = base.removesuffix("/chat/completions")
        given = {
            "api_key": arguments.get("api_key"),
            "base_url": variables.unmasked(base, model, "api_base"),
            "default_query": variables.unmasked(query, model, "api_base"),
        }
        found = {"api_base": base, "client": Code(f"openai.OpenAI(**{literal(given | {'max_retries': 0}, 2)})")}
    found = {name: variables.unmasked(value, model, name) for name, value in found.items()}
    if url["login"] is not None:
        login = f"base64.b64encode({variables.reading(model, 'api_base', 'login')}.encode()).decode()"
        headers = arguments.get("extra_headers")
        own = headers if isinstance(headers, dict) else {}
        found["extra_headers"] = {"Authorization": Code(f'"Basic " + {login}')} | own
    return found


def _prompt(text: object) -> object:
    if not isinstance(text, PromptFile):
        return text
    return Code(f"_prompt({literal(text.file)}{', verbatim=True' if text.verbatim else ''})")


def _usual_params(tasks: list[Task]) -> dict[str, Any]:
    """Those that every logged call had. The ones about tools come with the caller's tools."""
    first, *others = (task.logged.request.without_tools().params if task.logged else {} for task in tasks)
    return {name: value for name, value in first.items() if all(other.get(name) == value for other in others)}
