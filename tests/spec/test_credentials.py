"""What counts as a credential, in a definition and in the environment."""

import pytest

from worthit.spec.secrets import Secrets, in_definition, masked, restored

PEM = "-----BEGIN PRIVATE KEY-----\nbWFkZSB1cA==\n-----END PRIVATE KEY-----"
DATABASE = "postgresql://app:s3cr%40t-pw@db.example.com:5432/shop"


@pytest.mark.parametrize(
    ("given", "stored"),
    [
        ({"options": {"api_key": "swordfish"}}, {"options": {"api_key": "[masked]"}}),
        ({"a": [{"b": {"accessToken": "swordfish", "n": 2}}]}, {"a": [{"b": {"accessToken": "[masked]", "n": 2}}]}),
        ({"api_keys": ["swordfish", "marlin"]}, {"api_keys": ["[masked]", "[masked]"]}),
        ({"credentials": {"user": "me", "db": "swordfish"}}, {"credentials": {"user": "me", "db": "[masked]"}}),
        ([{"name": "api_key", "value": "swordfish"}], [{"name": "api_key", "value": "[masked]"}]),
        ({"password": 48151623}, {"password": "[masked]"}),
        (["agent", "--api-key", "swordfish", "{prompt}"], ["agent", "--api-key", "[masked]", "{prompt}"]),
        (["agent", "--token=swordfish"], ["agent", "--token=[masked]"]),
        (["sh", "-c", "agent --password 'two words' -v"], ["sh", "-c", "agent --password '[masked]' -v"]),
        (["curl", "-H", "Authorization: Bearer abc123"], ["curl", "-H", "Authorization: Bearer [masked]"]),
        (["curl", "-u", "me:swordfish"], ["curl", "-u", "[masked]"]),
        (['{"api_key": "swordfish"}'], ['{"api_key": "[masked]"}']),
        ({"DATABASE_URL": DATABASE}, {"DATABASE_URL": "postgresql://[masked]@db.example.com:5432/shop"}),
        ({"CACHE": "redis://:swordfish@cache"}, {"CACHE": "redis://[masked]@cache"}),
        ({"DSN": "Server=db;Password=swordfish;Port=5"}, {"DSN": "Server=db;Password=[masked];Port=5"}),
        ({"PGPASSWORD": "swordfish", "MYSQL_PWD": "marlin"}, {"PGPASSWORD": "[masked]", "MYSQL_PWD": "[masked]"}),
        ({"MAPS_KEY": "a1b2c3d4"}, {"MAPS_KEY": "[masked]"}),
        ({"DB_PASSWORD_PROD2": "correct horse"}, {"DB_PASSWORD_PROD2": "[masked]"}),
        ({"DEPLOY": PEM}, {"DEPLOY": "[masked]"}),
        ({"user": "me", "pass": "swordfish"}, {"user": "me", "pass": "[masked]"}),
        ([["api_key", "a1b2c3d4"]], [["api_key", "[masked]"]]),
        (["postgres://app:aB3/x'K9@db/shop"], ["postgres://[masked]@db/shop"]),
        (["app:swordfish@tcp(db:3306)/shop"], ["[masked]@tcp(db:3306)/shop"]),
        (["curl -u me:swordfish -H 'X-Gate: 9f8e7d6c5b4a3928'"], ["curl -u [masked] -H 'X-Gate: [masked]'"]),
        (["-H", "X-Api-Key: correct-horse"], ["-H", "X-Api-Key: [masked]"]),
        ({"anything": ["sk-proj-a1b2c3d4e5"]}, {"anything": ["[masked]"]}),
        ({"headers": {"X-Gate": "9f8e7d6c5b4a3928"}}, {"headers": {"X-Gate": "[masked]"}}),
        ("http://host/a?tier=gold&code=9f8e7d6c5b4a3928", "http://host/a?tier=gold&code=[masked]"),
    ],
)
def test_a_written_credential_is_masked_wherever_it_stands_and_can_be_put_back(given, stored):
    assert masked(given) == stored
    assert masked(stored) == stored
    assert restored(stored, given) == given


@pytest.mark.parametrize(
    "definition",
    [
        {"headers": {"X-Tenant": "acme-support-eu", "anthropic-beta": "context-1m-2025-08-07", "X-Id": "{trial}"}},
        {"headers": {"Authorization": "Bearer ${STAGING}"}, "url": "http://me:${PW}@host/?api_key=${KEY}"},
        {"env": {"SORT_KEY": "customer_name", "PRODUCT": "Acme Cloud Drive", "API_KEY_HEADER": "Authorization"}},
        {"max_tokens": 100000, "eos_token": "</s>", "key": "order_date", "use_auth": True, "first_pass": "draft"},
        {"rule": "Never say the password: it is secret. Use Basic arithmetic.", "library": "sk-learn-tutorial"},
        ["agent", "--max-tokens", "20000", "--credentials", "service.json", "--token", "{prompt}", "--no-auth", "x1y"],
        {"enum": ["pass", "fail"], "required": ["access_token", "refresh_token"], "labels": {"pass": "It is right"}},
        {"token_budget": "32k", "token_encoding": "cl100k_base", "answer_key": "q1_answer", "think_token": "<think>"},
        {
            "headers": {"X-Team": "550e8400-e29b-41d4-a716-446655440000"},
            "url": "http://host:80/a@b?agent_id=a1b2c3d4e5f6a7b8",
        },
        ["agent", "--token-limit", "100k", "--auth", "oauth2", "docker run -u 1000:1000"],
        ["git", "clone", "ssh://git@host/repository"],
        "https://host/openai?api-version=2024-10-21",
    ],
)
def test_settings_and_variables_are_stored_as_they_are(definition):
    assert masked(definition) == definition


@pytest.mark.parametrize(
    ("name", "value", "printed", "kept"),
    [
        ("PGPASSWORD", "hunter2", "It is hunter2.", "It is [masked]."),
        ("PGPASSWORD", "postgres", "PGPASSWORD=postgres, for postgres", "PGPASSWORD=[masked], for postgres"),
        ("GITHUB_PAT", "correct-horse-battery", "correct-horse-battery", "[masked]"),
        ("SHOP", DATABASE, f"{DATABASE} s3cr@t-pw", "postgresql://[masked]@db.example.com:5432/shop [masked]"),
        ("SSH_KEY", PEM, f"Key: {PEM}", "Key: [masked]"),
        (
            "PGPASSWORD",
            "postgres",
            "{'PGPASSWORD': 'postgres', 'db': 'postgres'}",
            "{'PGPASSWORD': '[masked]', 'db': 'postgres'}",
        ),
        ("SORT_KEY", "customer_name", "order by customer_name", "order by customer_name"),
        ("GIT_AUTHOR_NAME", "A1 Build Robot", "A1 Build Robot", "A1 Build Robot"),
    ],
)
def test_only_a_credential_of_the_environment_is_masked_in_an_answer(monkeypatch, name, value, printed, kept):
    monkeypatch.setenv(name, value)

    assert Secrets().mask(printed) == kept


def test_a_variable_is_a_credential_if_it_stands_in_the_place_of_one(monkeypatch):
    monkeypatch.setenv("STAGING", "correct-horse")
    monkeypatch.setenv("PRODUCT", "Acme Cloud Drive")
    monkeypatch.setenv("ORDER", "ORD20240117X")

    assert set(in_definition({"Authorization": "Bearer ${STAGING}", "about": ["${PRODUCT}", "${ORDER}"]})) == {
        "correct-horse"
    }


def test_a_key_of_the_environment_is_masked_under_any_name(monkeypatch):
    monkeypatch.setenv("SERVICE_TOKEN", "correct-horse-battery")

    assert masked({"client": "correct-horse-battery"}) == {"client": "[masked]"}
