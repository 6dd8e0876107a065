"""Where repositories keep their tests, and which files steer a test runner."""

import posixpath
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from pathlib import PurePosixPath

_SCRIPTS = ("js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts")
_TEST_FILES = (
    *("test_*.py", "*_test.py", "tests.py", "*_test.go"),
    *(f"{stem}.{ending}" for stem in ("*.test", "*.spec", "test") for ending in _SCRIPTS),
)
_TEST_FOLDERS = ("test", "tests", "__tests__", "__snapshots__", "testdata")
_HELPER_FOLDERS = ("fixtures", "helpers", "support", "testdata")

TESTS = (*_TEST_FILES, *_TEST_FOLDERS, "conftest.py")
RUNNER_FILES = (
    *("pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml", "pyproject.toml", "setup.cfg", "tox.ini"),
    *("noxfile.py", "sitecustomize.py", "usercustomize.py", "entry_points.txt"),
    # The root and src are on Python's path, so it would import these in the place of the runner.
    *(
        f"{folder}/{runner}{ending}"
        for folder in ("", "/src")
        for runner in ("pytest", "_pytest", "pluggy", "unittest")
        for ending in ("", ".py", ".pyc")
    ),
    *("package.json", ".npmrc", ".mocharc*", ".babelrc*"),
    *(f"{runner}.config.*" for runner in ("jest", "vitest", "vite", "ava", "babel")),
    *("jest.setup.*", "vitest.setup.*", "setupTests.*"),
    *("Cargo.toml", ".cargo", "go.work", "Makefile", "GNUmakefile", "makefile"),
)
_NOT_CODE = (
    *("*.md", "*.rst", "*.txt", "*.adoc", "*.lock", "*-lock.*", "go.sum", "/doc", "/docs", "/.*"),
    *("AUTHORS*", "CHANGES*", "CHANGELOG*", "LICENSE*"),
    *RUNNER_FILES,
)


def matches(path: str, globs: Iterable[str]) -> bool:
    """As in .gitignore, a glob without a slash matches a name at any depth, and a folder stands for all in it."""
    parts = path.split("/")
    places = ["/".join(parts[: depth + 1]) for depth in range(len(parts))]
    for glob in (glob.rstrip("/") for glob in globs):
        forms = {glob.lstrip("/"), glob.lstrip("/").replace("**/", "")}
        if any(fnmatchcase(name, form) for name in (places if "/" in glob else parts) for form in forms):
            return True
    return False


def is_test(path: str, own_globs: Sequence[str]) -> bool:
    return matches(path, (*TESTS, *own_globs))


def is_code(path: str, own_globs: Sequence[str]) -> bool:
    return not is_test(path, own_globs) and not matches(path, _NOT_CODE)


def runner_arguments(tests: Iterable[str], own_globs: Sequence[str]) -> list[str]:
    """What makes a runner run these files: Go takes packages, and Cargo targets. Helpers and data are left out."""
    found: list[tuple[str, ...]] = []
    for path in tests:
        file = PurePosixPath(path)
        if file.name.endswith("_test.go"):
            found.append((f"./{posixpath.dirname(path)}",))
        elif file.suffix == ".rs" and "tests" in file.parts and "src" not in file.parts:
            target = PurePosixPath(*file.parts[file.parts.index("tests") + 1 :])
            found += [("--test", target.parts[0].removesuffix(".rs"))] * (target.parts[1:] in ((), ("main.rs",)))
        elif matches(path, own_globs) or matches(file.name, _TEST_FILES) or _is_test_script(file):
            found.append((f"./{path}" if path.startswith("-") else path,))
    return [word for words in dict.fromkeys(found) for word in words]


def _is_test_script(file: PurePosixPath) -> bool:
    return file.suffix[1:] in _SCRIPTS and not matches(str(file), _HELPER_FOLDERS)
