import json
import re

import jsonschema_rs
import pytest
import yaml
from generate import generated_files

from support.docs import PAGES, ROOT, code_blocks


def test_the_generated_files_are_current():
    stale = [path.name for path, text in generated_files().items() if path.read_text("utf-8") != text]

    assert stale == [], "run `make generate`"


def test_the_benchmark_schema_takes_each_example_and_refuses_mistakes():
    schema = jsonschema_rs.validator_for(json.loads((ROOT / "data/schemas/benchmark.json").read_text()))
    texts = [path.read_text("utf-8") for path in (ROOT / "data/benchmarks").glob("*.yaml")]
    texts += [block for page in PAGES for block in code_blocks(page, "yaml") if re.search("^tasks:", block, re.M)]

    assert len(texts) > 10
    assert [error.message for text in texts for error in schema.iter_errors(yaml.safe_load(text))] == []
    for mistake in (
        {"runs": "many"},
        {"judge_modle": "x"},
        {"tasks": [{"promt": "x"}]},
        {"models": {"m": {"price": 1}}},
    ):
        assert not schema.is_valid({"tasks": "tasks.csv"} | mistake)


def test_the_manifest_schema_takes_the_manuals_example_and_refuses_mistakes():
    schema = jsonschema_rs.validator_for(json.loads((ROOT / "data/schemas/manifest.json").read_text()))
    manifests = [
        json.loads(block) for block in code_blocks("reference/coding-agents.md", "json") if '"revision"' in block
    ]

    assert manifests
    for manifest in manifests:
        schema.validate(manifest)
        assert not schema.is_valid(manifest | {"version": 2})


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall("^#+ (.*)", linked.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", it.lower()).replace(" ", "-") for it in headings]
