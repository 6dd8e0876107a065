"""The top-level sections of an instruction file, and configurations that each lack one."""

import dataclasses
import itertools
from collections import Counter
from typing import NamedTuple

from markdown_it import MarkdownIt

from worthit.spec.agents.configuration import INSTRUCTION_FILES, Configuration, Omission
from worthit.spec.errors import InputError, suggest


class _Section(NamedTuple):
    title: str
    lines: range


def ablations(configuration: Configuration, path: str | None) -> list[Configuration]:
    """One for each section of the file. Without a `path`, that is the only instruction file that has sections."""
    path, files = path or _only_file(configuration), configuration.files
    if path not in files:
        raise InputError(f'--file: "{configuration.name}" has no file {path}. {suggest(path, files)}')
    if not (sections := _sections(files[path].content)):
        raise InputError(f'{path} of "{configuration.name}" has no Markdown heading, so it has no sections.')
    lines, found = files[path].content.splitlines(keepends=True), []
    # CLAUDE.md is often a link to AGENTS.md, or a copy of it.
    twins = [other for other, file in files.items() if file.content == files[path].content]
    for number, section in enumerate(sections, 1):
        rest = b"".join(lines[: section.lines.start] + lines[section.lines.stop :])
        changed = {twin: dataclasses.replace(files[twin], content=rest) for twin in twins}
        omission = Omission(path, number, section.title)
        found.append(dataclasses.replace(configuration, files=files | changed, omission=omission))
    return found


def _only_file(configuration: Configuration) -> str:
    present = [path for path in reversed(INSTRUCTION_FILES) if path in configuration.files]
    by_content = {configuration.files[path].content: path for path in present}
    paths = sorted(path for content, path in by_content.items() if _sections(content))
    if len(paths) != 1:
        found = f"sections in {' and '.join(paths)}" if paths else "no instruction file with a Markdown heading"
        raise InputError(f'"{configuration.name}" has {found}. Name the file to split with --file.')
    return paths[0]


def _sections(content: bytes) -> list[_Section]:
    tokens = MarkdownIt().parse(content.decode("utf-8-sig", "replace"))
    headings = [
        (token.tag, title.content, token.map[0])
        for token, title in itertools.pairwise(tokens)
        if token.type == "heading_open" and token.map and not token.level
    ]
    levels = Counter(level for level, _, _ in headings)
    if len(headings) > 1 and levels[headings[0][0]] == 1 and headings[0][0] == min(levels):
        del levels[headings.pop(0)[0]]  # It is the title of the whole file.
    tops = [(title, line) for level, title, line in headings if level == min(levels)]
    ends = [*(line for _, line in tops[1:]), len(content.splitlines())]
    return [_Section(" ".join(title.split()), range(line, end)) for (title, line), end in zip(tops, ends, strict=False)]
