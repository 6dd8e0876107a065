"""The check of a search for a cheaper set-up."""

from worthit.spec import figures
from worthit.spec.listing import first_few
from worthit.stages.checklist.finding import Finding
from worthit.stages.checklist.sweep import TOLERATED_SHARE
from worthit.warehouse.facts import Facts

_UNREADABLE = 0.25


def fair_search(facts: Facts) -> Finding | None:
    """It only warns: a set-up that was passed over may hide a saving, but can't make a confirmed one wrong."""
    if not (search := facts.search):
        return None
    problems, remedies = [], []
    if search.unavailable:
        [cause, *_] = search.unavailable.values()
        problems.append(f"The provider would not run {first_few(list(search.unavailable))}. {cause}")
        remedies.append("To choose the candidates yourself, list them under `subjects`.")
    shares = [f"{name} {figures.percent(share)}" for name, share in search.limited.items() if share > TOLERATED_SHARE]
    if shares:
        problems.append(f"Many trials of the search hit a limit or have no score: {first_few(shares)}.")
        remedies.append(f"`{facts.command('show')}` has the causes.")
    shares = [f"{name} {figures.percent(share)}" for name, share in search.unreadable.items() if share > _UNREADABLE]
    if shares:
        problems.append(f"A cascade finds no answer in many outputs, and would escalate those: {first_few(shares)}.")
        remedies.append('Ask for a last line such as "Answer: ..." in `system`.')
    if problems:
        return Finding("warn", " ".join(problems), " ".join(remedies))
    return Finding("pass", "Every candidate ran, and few trials of the search hit a limit or lack a score.")
