import pytest

from worthit.models.lineup import ModelName


@pytest.mark.parametrize(
    ("model", "family", "version", "tier"),
    [
        ("openai/gpt-5.4-mini-2026-03-17", "gpt", 5.4, "gpt mini"),
        ("gpt-4o-mini", "gpt", 4, "gpt mini"),
        ("azure/gpt-35-turbo", "gpt", 3.5, "gpt turbo"),
        ("o3", "gpt", 3, "o"),
        ("bedrock/converse/us.anthropic.claude-haiku-4-5-20251001-v1:0", "claude", 4.5, "claude haiku"),
        ("bedrock/us-gov.anthropic.claude-opus-4-6-v1", "claude", 4.6, "claude opus"),
        ("vertex_ai/claude-3-5-haiku@20241022", "claude", 3.5, "claude haiku"),
        ("gemini/gemini-2.5-flash-lite-preview-09-2025", "gemini", 2.5, "gemini flash lite"),
        ("groq/openai/gpt-oss-20b", "gpt", 0, "gpt oss 20b"),
        ("mistral/ministral-3-8b-2512", "mistral", 3, "ministral 8b"),
        ("deepseek/deepseek-v4-flash", "deepseek", 4, "deepseek flash"),
        ("xai/grok-4.20", "grok", 4.2, "grok"),
    ],
)
def test_a_name_gives_the_family_version_and_tier(model, family, version, tier):
    name = ModelName.of(model)
    assert (name.family, name.version, name.tier) == (family, version, set(tier.split()))
    assert name.route + name.scope + name.own == model
