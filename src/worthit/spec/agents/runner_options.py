"""What makes a test runner report each test, and go on after one has failed."""

import re
import shlex
from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath

from worthit.spec.agents.manifest import Command

PYTEST_SETTINGS = ("pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg")

_SHELLS = ("sh", "bash", "dash", "zsh")
_PACKAGE_MANAGERS = ("npm", "pnpm", "yarn")
# What may stand before a runner's name. After any other word, such as `make`, the name could mean something else.
_LAUNCHER = re.compile(r"env|cross-env|npx|pnpm|yarn|exec|run|uv|poetry|coverage|nyc|c8|node|\{?python[\d.]*\}?|-.*")
_ALIASES = {"py.test": "pytest", "_mocha": "mocha", "jest.js": "jest", "mvnw": "mvn", "gradlew": "gradle"}
_REPORTING = {
    "pytest": [],
    "unittest": ["-v"],
    "jest": ["--json", "--outputFile={report}"],
    "vitest": ["--reporter=json", "--outputFile.json={report}"],
    "mocha": ["--reporter", "tap"],
    "go": ["-v"],
    "cargo": [],
    "mvn": [],
    "gradle": [],
}
_GOING_ON = {
    "pytest": ["--maxfail=0"],
    "mocha": ["--no-bail"],
    "go": ["-failfast=false"],
    "cargo": ["--no-fail-fast"],
    "mvn": ["-Dmaven.test.failure.ignore=true"],
    "gradle": ["--continue"],
}
_STOPPING = {"unittest": ("-f", "--failfast"), "jest": ("-b", "--bail", "--bail=1"), "vitest": ("--bail=1",)}
_OWN_REPORT = re.compile(r"""--(?:junit-?xml|outputFile(?:\.\w+)?)[=\s"',]+([^\s"',;\]]+)""")
_ADDOPTS = re.compile(r"""^addopts\s*=.*(?:\n[ \t"'-].*)*""", re.MULTILINE)
_REFUSED = re.compile(
    r"(?:unrecognized|unknown) (?:argument|option|CLI).{0,200}(?:junitxml|outputFile|reporter|--json)", re.IGNORECASE
)


def with_report(command: Command, scripts: Mapping[str, str], report: str, *, goes_on: bool) -> Command:
    """Unchanged if its runner is unknown or out of reach. `scripts` are those of package.json."""
    words = [command.command, *command.args]
    if script := _package_script(words, scripts):
        if added := _additions([*_last_command(script), *(word for word in words if word != "--")], report, goes_on):
            words += ["--", *added] if words[0] == "npm" and "--" not in words else added
    elif len(words) == 3 and PurePosixPath(words[0]).name in _SHELLS and re.fullmatch(r"-\w*c", words[1]):
        last = _last_command(words[2])
        if "--" not in last and (added := _additions(last, report, goes_on)):
            words[2] = f"{words[2].rstrip()} {shlex.join(added)}"
    elif runner := _runner(words):
        if goes_on:
            words = [word for word in words if word not in _STOPPING.get(runner, ())]
        end = words.index("--") if "--" in words else len(words)
        if _runner(words[:end]):
            words[end:end] = _additions(words, report, goes_on)
    return command.model_copy(update={"args": words[1:]})


def pytest_options(given: str, report: str | None, *, goes_on: bool) -> str:
    """For PYTEST_ADDOPTS, which reaches pytest behind any script."""
    # With the default family, a test that uses record_property gets a warning, which some projects make an error.
    added = [shlex.quote(f"--junitxml={report}"), "-o", "junit_family=xunit1"] if report else []
    if goes_on:
        added += ["--continue-on-collection-errors", "--maxfail=0"]
    return " ".join([given, *added]).strip()


def own_reports(commands: Sequence[str], pytest_settings: Sequence[str] = ()) -> list[str]:
    """The report files that the user asks for."""
    options = [found for text in pytest_settings for found in _ADDOPTS.findall(text)]
    return [path for text in (*commands, *options) for path in _OWN_REPORT.findall(text)]


def refuses_report(output: str) -> bool:
    """The runner may lack the option, or a test may read the command line as its own."""
    return bool(_REFUSED.search(output))


def _additions(words: Sequence[str], report: str, goes_on: bool) -> list[str]:
    if not (runner := _runner(words)):
        return []
    added = [word.replace("{report}", report) for word in _REPORTING[runner]]
    if runner in ("jest", "vitest") and any(word.startswith("--outputFile") for word in words):
        added = []
    elif runner == "vitest" and not any(word.startswith("--reporter") for word in words):
        added.insert(0, "--reporter=default")
    if goes_on:
        added += [word for word in _GOING_ON.get(runner, ()) if runner == "pytest" or word not in words]
    return added


def _runner(words: Sequence[str]) -> str | None:
    for number, word in enumerate(words):
        name = PurePosixPath(word).name
        if "=" in word or _LAUNCHER.fullmatch(name):
            continue
        name = _ALIASES.get(name, name)
        if name in ("go", "cargo") and ("test" not in words[number + 1 : number + 2] or "-args" in words):
            return None
        return name if name in _REPORTING else None
    return None


def _package_script(words: Sequence[str], scripts: Mapping[str, str]) -> str | None:
    names = [word for word in words[1:] if word not in ("run", "run-script") and not word.startswith("-")]
    return scripts.get(names[0]) if words[0] in _PACKAGE_MANAGERS and names else None


def _last_command(script: str) -> list[str]:
    """The one that gets the words that are put after the script."""
    try:
        return [] if re.search(r"[#()`<]", script) else shlex.split(re.split(r"[;&|\n]", script.strip())[-1])
    except ValueError:
        return []
