"""Test cases as the JUnit XML that CI systems read."""

from collections.abc import Sequence
from typing import Literal, NamedTuple
from xml.etree import ElementTree

from worthit.report.document import printable

_NOT_IN_XML = dict.fromkeys([0xFFFE, 0xFFFF], "\ufffd")


class Case(NamedTuple):
    group: str
    name: str
    problem: Literal["failure", "error", "skipped"] | None
    message: str


def to_junit(cases: Sequence[Case], details: str) -> str:
    """In ASCII, so that it is valid whatever the encoding of stdout."""
    problems = [case.problem for case in cases]
    counts = {"tests": len(cases), "failures": problems.count("failure"), "errors": problems.count("error")}
    totals = {name: str(count) for name, count in counts.items()}
    root = ElementTree.Element("testsuites", totals)
    suite = ElementTree.SubElement(root, "testsuite", totals, name="worthit", skipped=str(problems.count("skipped")))
    for case in cases:
        element = ElementTree.SubElement(suite, "testcase", classname=_text(case.group), name=_text(case.name))
        if case.problem:
            ElementTree.SubElement(element, case.problem, message=_text(case.message)).text = _text(case.message)
    ElementTree.SubElement(suite, "system-out").text = _text(details)
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root).decode()}\n'


def _text(text: str) -> str:
    return printable(text).translate(_NOT_IN_XML)
