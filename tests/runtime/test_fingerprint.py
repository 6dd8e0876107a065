import functools
from pathlib import Path

import pytest

from worthit.spec.function import Function
from worthit.usercode.fingerprint import fingerprints_of
from worthit.usercode.loading import forget_users_modules, import_from

pytestmark = pytest.mark.usefixtures("home")

FILES = {
    "graders/__init__.py": "",
    "graders/own.py": "import json\nfrom .limits import MOST\ndef check(output):\n    import late.helper\n",
    "graders/limits.py": "from . import own\nMOST = 3\n",
    "late/helper.py": "STEP = 1\n",
    "unrelated.py": "STEP = 1\n",
}


def fingerprint(function):
    return fingerprints_of([function])[function.reference]


def after_writing(files, reference="graders.own:check"):
    for name, text in files.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)
    import_from(Path.cwd())
    forget_users_modules()
    return fingerprint(Function(reference))


@pytest.mark.parametrize(
    ("name", "added", "is_same"),
    [
        ("graders/own.py", "OTHER = 2\n", False),
        ("graders/__init__.py", "OTHER = 2\n", False),
        ("graders/limits.py", "MOST = 40\n", False),
        ("late/helper.py", "STEP = 20\n", False),
        ("graders/own.py", "\n# A comment.\n", True),
        ("unrelated.py", "STEP = 20\n", True),
    ],
)
def test_it_covers_the_code_that_a_function_imports(name, added, is_same):
    before, after = after_writing(FILES), after_writing({name: FILES[name] + added})

    assert None not in (before, after)
    assert (before == after) == is_same


@pytest.mark.parametrize(("folder", "is_same"), [("another-checkout", False), ("site-packages", True)])
def test_it_covers_the_users_modules_in_other_folders_but_no_library(monkeypatch, folder, is_same):
    Path(folder).mkdir()
    monkeypatch.syspath_prepend(folder)
    own = {"own.py": "def check(output):\n    import far_away\n"}
    before, after = (after_writing(own | {f"{folder}/far_away.py": f"MOST = {n}"}, "own:check") for n in (3, 40))

    assert None not in (before, after)
    assert (before == after) == is_same


def test_a_pattern_added_to_a_benchmark_in_python_leaves_its_checks_unchanged():
    text = "import worthit\ndef check(output): ...\n"
    text += "benchmark = worthit.define_benchmark(tasks=[{{'prompt': 'Q'}}], patterns={})"
    reference = f"{Path('bench.py').absolute()}:check"
    before, after = (after_writing({"bench.py": text.format(it)}, reference) for it in ([], ["debate"]))

    assert before is not None
    assert before == after


def test_there_is_none_for_a_function_that_was_imported_before_its_file_was_edited():
    assert after_writing(FILES)
    Path("graders/limits.py").write_text("MOST = 40\n")

    assert fingerprint(Function("graders.own:check")) is None


@pytest.mark.parametrize("given", [lambda output: True, functools.partial(max, 1), "no_such_module:check", "json:gone"])
def test_there_is_none_where_no_file_says_what_the_function_does(given):
    assert fingerprint(Function.of(given)) is None
