"""The examples in the manual, for tests to run."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def code_blocks(page, language, heading=""):
    """The blocks of a page in docs/, or only those of the section whose heading holds `heading`."""
    text = (ROOT / "docs" / page).read_text("utf-8")
    if heading:
        text = re.search(rf"^## [^\n]*{heading}.*?(?=^## |\Z)", text, re.MULTILINE | re.DOTALL)[0]
    return re.findall(rf"^```{language}\n(.*?)\n```$", text, re.MULTILINE | re.DOTALL)
