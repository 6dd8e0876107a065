import re

import worthit
from support.grids import LONG_NAMES
from support.scored_runs import scored_run
from support.web import HOSTILE, Page, record
from worthit.ui.rendering import environment


def test_each_cell_carries_the_heading_of_its_column_as_text():
    template = environment().from_string(
        '{% call ui.table("It") %}{{ ui.head(["Name", heading, "#Score"]) }}'
        '<tbody><tr><th>{{ heading }}</th><td>a</td><td class="figure">1</td></tr></tbody>{% endcall %}'
    )

    page = Page(template.render(heading=f"</td></tr>{HOSTILE}"))

    assert [cell.get("data-label") for cell in page.all("td")] == [f"</td></tr>{HOSTILE}", "Score"]
    assert not page.all("img")


def test_a_terminal_of_80_columns_has_each_long_name_whole_beside_its_verdict(home):
    record(home, scored_run({"base": [[0]] * 20} | {name: [[1]] * 20 for name in LONG_NAMES}))

    text = worthit.load_report("run")._text(80, full=False, bold=False)

    rows = re.findall(r"^(\S+) +1.00 +\+1.00 .* better.*((?:\n \S+)+)", text, re.MULTILINE)
    assert sorted(start + "".join(rest.split()) for start, rest in rows) == LONG_NAMES
    assert all(len(line) <= 80 for line in text.splitlines() if "better" in line)
