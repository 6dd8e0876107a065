"""Reads the names of the tests that passed from a runner's report. Several tests may have the same name."""

import json
import re
from collections.abc import Iterator
from typing import Any
from xml.etree import ElementTree

from worthit.spec.agents.runner_output import without_colour

_JUNIT_START = re.compile(r"(?:<\?xml[^<>]*>)?\s*<testsuite")
_NOT_PASSED_IN_JUNIT = ("failure", "error", "skipped")
_UNEXPECTED_PASSES = re.compile(r"\b(\d{1,9}) xpassed\b")
_UNITTEST_START = re.compile(r"^(\w+) \(([\w.]+)\)(?=$| \.\.\. )", re.MULTILINE)
_UNITTEST_END = re.compile(r"(?:ok|FAIL|ERROR|expected failure|unexpected success|skipped ['\"].*)$", re.MULTILINE)
_TAP_SUBTEST = re.compile(r"( *)# Subtest: (.*)")
_TAP_PASSED = re.compile(r"( *)ok \d+ (?:- )?(.*)")
_TAP_DIRECTIVE = re.compile(r"(?<!\\)# (?:SKIP|TODO)", re.IGNORECASE)
_NODE_SUMMARY = re.compile(r"^\u2139 pass \d", re.MULTILINE)
_NODE_PASSED = re.compile(r"^ *✔ (.*) \([\d.]+ms\)$", re.MULTILINE)
_GO_PASSED = re.compile(r"--- PASS: (\S+) \(")
_GO_SUBTEST = re.compile(r"::(?:Test|Fuzz)\w*/")
_GO_PACKAGE = re.compile(r"(?:ok  |FAIL)\t(\S+)")
_CARGO_TARGET = re.compile(r"^ +(?:Running (?:unittests )?(\S+)|(Doc-tests \S+))", re.MULTILINE)
_CARGO_START = re.compile(r"^running \d+ tests?$", re.MULTILINE)
_CARGO_PASSED = re.compile(r"^test (.+) \.\.\. ok$", re.MULTILINE)
_CARGO_PLACE = re.compile(r" \(line \d+\)|-[0-9a-f]{16}$")


def passed_in_file(content: bytes) -> list[str] | None:
    """Of JUnit XML, or of the JSON that Jest and Vitest write. None if it is neither."""
    try:
        text = content.decode(errors="replace").lstrip("\ufeff \n")
        return list(_in_jest(json.loads(text)) if text.startswith("{") else _in_junit(text))
    except (ValueError, LookupError, TypeError, RecursionError, ElementTree.ParseError):
        return None


def passed_in_output(stdout: str, stderr: str) -> list[str]:
    """Of the runners that print a line for each test."""
    stdout, stderr = without_colour(stdout), without_colour(stderr)
    text = f"{stdout}\n{stderr}"
    return [*_in_unittest(text), *_in_tap(text), *_in_node(text), *_in_go(text), *_in_cargo(text)]


def count_of(names: list[str], output: str) -> int:
    """As `minPassed` counts: without Go's subtests, and without pytest's tests that were expected to fail."""
    return sum(not _GO_SUBTEST.search(name) for name in names) - sum(map(int, _UNEXPECTED_PASSES.findall(output)))


def _in_junit(text: str) -> Iterator[str]:
    if not _JUNIT_START.match(text):  # So it declares no entities, which could fill the memory.
        raise ValueError("not a JUnit report")
    for case in ElementTree.fromstring(text).iter("testcase"):
        if not any(part.tag in _NOT_PASSED_IN_JUNIT for part in case) and case.get("name"):
            yield "::".join(filter(None, [case.get("classname"), case.get("name")]))


def _in_jest(report: Any) -> Iterator[str]:
    for file in report["testResults"]:
        for case in file["assertionResults"]:
            if case["status"] == "passed":
                yield " > ".join(filter(None, [file["name"], *case["ancestorTitles"], case["title"]]))


def _in_unittest(text: str) -> Iterator[str]:
    """What a test prints comes between its name and its result."""
    _, *parts = _UNITTEST_START.split(text)
    for name, place, rest in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        endings = _UNITTEST_END.findall(re.split(r"\n[=-]{70}\n", rest)[0])
        if endings[-1:] == ["ok"]:
            yield f"{place.removesuffix(f'.{name}')}::{name}"


def _in_tap(text: str) -> Iterator[str]:
    """A test with subtests only sums them up, so it is left out."""
    groups: dict[int, str] = {}
    last_depth = 0
    for line in text.splitlines():
        if subtest := _TAP_SUBTEST.fullmatch(line):
            last_depth = len(subtest[1])
            groups = {depth: name for depth, name in groups.items() if depth < last_depth} | {last_depth: subtest[2]}
        elif (test := _TAP_PASSED.fullmatch(line)) and len(test[1]) >= last_depth and not _TAP_DIRECTIVE.search(line):
            yield " > ".join([*(name for depth, name in groups.items() if depth < len(test[1])), test[2]])


def _in_node(text: str) -> list[str]:
    """From version 23, `node --test` prints this in the place of TAP. A group's name comes before and after it."""
    if not _NODE_SUMMARY.search(text):
        return []
    groups = set(re.findall(r"^ *▶ (.*)", text, re.MULTILINE))
    return [name for name in _NODE_PASSED.findall(text) if name not in groups]


def _in_go(text: str) -> Iterator[str]:
    """With -v, a package is named after its tests. With -json, each event names it."""
    waiting: list[str] = []
    for line in text.splitlines():
        if event := _go_event(line):
            if event["Action"] == "pass" and "Test" in event:
                yield f"{event.get('Package')}::{event['Test']}"
        elif test := _GO_PASSED.search(line):
            waiting.append(test[1])
        elif package := _GO_PACKAGE.match(line):
            yield from (f"{package[1]}::{name}" for name in waiting)
            waiting = []


def _go_event(line: str) -> dict[str, Any] | None:
    try:
        event = json.loads(line) if line.startswith('{"Time"') else {}
    except (ValueError, RecursionError):
        return None
    return event if "Action" in event else None


def _in_cargo(text: str) -> Iterator[str]:
    """The targets are named on another stream, in the same order. Line numbers change with any edit."""
    targets = ["".join(groups) for groups in _CARGO_TARGET.findall(text)]
    for number, part in enumerate(_CARGO_START.split(text)[1:]):
        for name in _CARGO_PASSED.findall(part):
            yield "::".join(_CARGO_PLACE.sub("", word) for word in [*targets[number : number + 1], name])
