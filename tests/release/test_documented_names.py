"""Programs rely on the names in the manual, so each of them has to exist."""

import ast
import importlib
import inspect
import re

import pytest
import yaml

import worthit
from support.docs import PAGES, ROOT, code_blocks
from worthit.patterns import default_registry
from worthit.runtime.subjects import shown_defaults
from worthit.spec.agents.manifest import Manifest
from worthit.spec.benchmark import Benchmark
from worthit.spec.model_settings import ModelSettings
from worthit.spec.task_source import TaskSource


def table(page, header):
    """What each cell has in backticks, row by row, in the table whose first line starts with `header`."""
    text = (ROOT / "docs/reference" / page).read_text("utf-8")
    lines = text[text.index(f"\n{header}") :].strip().partition("\n\n")[0].splitlines()[2:]
    assert lines
    return [[re.findall("`([^`]+)`", cell) for cell in line.split("|")[1:-1]] for line in lines]


def keys_in(schema):
    return {key for part in [schema, *schema.get("$defs", {}).values()] for key in part.get("properties", ())}


def test_what_the_examples_import_exists():
    imported = {
        (node.module, alias.name)
        for page in PAGES
        for block in code_blocks(page, "python")
        for node in ast.walk(ast.parse(block))
        if isinstance(node, ast.ImportFrom) and node.module.startswith("worthit")
        for alias in node.names
    }

    assert ("worthit.patterns", "call_bounds") in imported
    assert [(module, name) for module, name in imported if not hasattr(importlib.import_module(module), name)] == []


def test_the_manual_names_each_export():
    manual = "".join(page.read_text("utf-8") for page in PAGES)

    for module in (worthit, worthit.patterns):
        for name in module.__all__:
            assert getattr(module, name)
            assert re.search(rf"\b{name}\b", manual), name


def test_the_functions_exist_with_their_keywords():
    for calls, _ in table("python.md", "| Function |"):
        for call in calls:
            function = getattr(worthit, call.partition("(")[0])
            assert set(re.findall(r"(\w+)=", call)) <= inspect.signature(function).parameters.keys(), call


def test_the_reports_attributes_exist():
    inner = keys_in(worthit.Report.model_json_schema(by_alias=False, mode="serialization"))

    for attributes, content in table("python.md", "| Attribute |"):
        assert set(attributes) <= {*worthit.Report.model_fields, *dir(worthit.Report)}
        if attributes[0] in ("stats", "rankings", "checklist", "run_spend"):
            assert set(content) <= inner


@pytest.mark.parametrize(
    ("page", "header", "definition"),
    [
        ("benchmark-file.md", "| Key | Default | Meaning |", Benchmark),
        ("benchmark-file.md", "| Key | What it sets |", worthit.Subject),
        ("benchmark-file.md", "| Setting |", ModelSettings),
        ("tasks.md", "| Field |", worthit.Task),
        ("tasks.md", "| Key | What it does |", TaskSource),
    ],
)
def test_the_keys_of_files_exist(page, header, definition):
    documented = {key for keys, *_ in table(page, header) for key in keys}

    assert documented - {field.alias or name for name, field in definition.model_fields.items()} == set()


def test_the_keys_of_a_manifest_and_its_tasks_exist():
    documented = {key for keys, _ in table("coding-agents.md", "| Key | Meaning |") for key in keys}

    assert documented - keys_in(Manifest.model_json_schema()) == set()


def test_the_patterns_have_the_documented_options_and_defaults():
    documented = {
        name: yaml.safe_load("\n".join(options)) or {} for [name], options, *_ in table("patterns.md", "| Pattern |")
    }

    assert documented == {name: shown_defaults(pattern) for name, pattern in default_registry().items()}
