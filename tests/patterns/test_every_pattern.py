import random

import pytest
from patterns.fake_model import BRIEF, FakeModel

from worthit.patterns import default_registry
from worthit.runtime.subjects import shown_defaults
from worthit.spec.errors import InputError
from worthit.spec.registry import checked_options, declared_calls, declared_steps

PATTERNS = default_registry()
LONG_PLAN = "\n".join(f"{number}. Do part {number}" for number in range(1, 501))
FRAGMENTS = [
    *["", " ", "\n", "{", "}", "{task}", "{0}", "[", "[]", "[[1]]", '{"steps": null}', '["a", {"b": 1}]', "```"],
    *["APPROVED", "NOT APPROVED", "DONE", "Best: 2", "Best: 0", "-1", "checker: look", "Answer:", r"\boxed{", "18"],
    *["Some prose.", "1.", "- a\n- b", "\x00\u2028", "９", "9" * 5000, LONG_PLAN],  # noqa: RUF001
]


class ArbitraryModel(FakeModel):
    def __init__(self, rng):
        super().__init__()
        self.rng = rng

    def reply(self, role):
        return self.rng.choice(["", " ", "\n"]).join(self.rng.choices(FRAGMENTS, k=self.rng.randint(0, 3)))


def test_adding_to_one_registry_changes_no_other():
    default_registry().add(PATTERNS["debate"], "mine")
    assert "mine" not in default_registry()


@pytest.mark.parametrize("name", PATTERNS)
def test_any_replies_end_within_the_declared_bounds(name):
    for seed in range(150):
        rng = random.Random(seed)
        options = {option: rng.randint(1, 5) for option in shown_defaults(PATTERNS[name])}
        model = ArbitraryModel(rng)
        assert isinstance(model.run(name, **options), str), seed
        fewest, most = declared_calls(PATTERNS[name], options)
        assert fewest <= len(model.calls) <= most, seed
        fewest, most = declared_steps(PATTERNS[name], options)
        assert fewest <= model.steps <= most, seed


@pytest.mark.parametrize("name", PATTERNS)
def test_the_most_calls_can_be_reached_and_leave_room_for_tools(name):
    model = FakeModel(**{role: [LONG_PLAN] for role in ("delegate", "plan", "split")})
    model.run(name)
    assert len(model.calls) == declared_calls(PATTERNS[name], {})[1] <= 12
    assert model.steps == declared_steps(PATTERNS[name], {})[1]


@pytest.mark.parametrize("name", PATTERNS)
def test_the_fewest_steps_can_be_reached(name):
    approving, done = (
        dict.fromkeys(["critic", "review"], ("APPROVED",)),
        {"route": ["writer: go", "DONE"], "replan": ["DONE"]},
    )
    model = FakeModel(sample=["Answer: 18"], **approving, **done)
    model.run(name)
    assert model.steps == declared_steps(PATTERNS[name], {})[0]


@pytest.mark.parametrize("name", PATTERNS)
def test_every_call_has_the_task_or_is_told_of_it(name):
    model = FakeModel()
    model.run(name)
    for call in model.calls:
        if call.brief is None:
            assert all(it in call.text for it in (BRIEF.prompt, BRIEF.system, "look_up: Finds a record by its {key}."))
        else:
            assert call.brief is BRIEF
        assert not any(word in (call.text or "").lower() for word in ("rubric", "criteri"))


@pytest.mark.parametrize("name", PATTERNS)
def test_an_error_of_the_handle_passes_through_from_any_call(name):
    class FailingModel(FakeModel):
        def reply(self, role):
            if len(self.calls) == self.script["fails_at"]:
                raise ConnectionError
            return super().reply(role)

    sound = FakeModel()
    sound.run(name)
    for number in range(1, len(sound.calls) + 1):
        with pytest.raises(ConnectionError):
            FailingModel(fails_at=number).run(name)


@pytest.mark.parametrize(("name", "option"), [(name, it) for name in PATTERNS for it in shown_defaults(PATTERNS[name])])
def test_an_option_of_zero_is_refused(name, option):
    with pytest.raises(InputError, match=f'"{option}" of "{name}" should be greater than (0|or equal to 2)'):
        checked_options(PATTERNS[name], name, {option: 0})
