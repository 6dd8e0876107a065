"""Moves a subject's prompts into files, which both the module and the guard read."""

import dataclasses
import re
from typing import TypeVar

from worthit.flows.deploy.chosen import Chosen
from worthit.flows.deploy.new_files import NewFile, Written
from worthit.readers.prompt_files import tidied
from worthit.runtime.subjects import system_for
from worthit.spec.subject import PromptFile, Role, Subject

Owner = TypeVar("Owner", Subject, Role)


def with_prompts_in_files(chosen: Chosen) -> tuple[Chosen, Written]:
    chosen = _with_shared_system(chosen)
    files: list[NewFile] = []

    def filed(text: object, name: str, purpose: str) -> object:
        if not isinstance(text, str) or not text.strip():  # A prompt file can't be empty.
            return text
        is_verbatim = tidied(text) != text
        files.append(NewFile(f"prompts/{name}.md", (text if is_verbatim else f"{text}\n").encode(), purpose))
        return PromptFile(file=files[-1].name, verbatim=is_verbatim)

    def with_files(owner: Owner, prefix: str, whose: str) -> Owner:
        system = filed(owner.system, f"{prefix}system", f"The system text of {whose}.")
        template = filed(owner.template, f"{prefix}template", f"The template of {whose}.")
        return owner.model_copy(update={"system": system, "template": template})

    shared_name = "system" if chosen.subject.system is None else "benchmark-system"
    purpose = "The tasks' system text, which `answer` sends unless you pass one."
    shared = filed(chosen.settings.system, shared_name, purpose)
    subject = with_files(chosen.subject, "", "the subject")
    roles = {
        name: with_files(role, re.sub(r"[^\w-]", "_", name) + "-", f"the role {name}")
        for name, role in subject.roles.items()
    }
    subject = subject.model_copy(update={"roles": roles})
    settings = chosen.settings.model_copy(update={"system": shared})
    return dataclasses.replace(chosen, subject=subject, settings=settings), Written(files)


def _with_shared_system(chosen: Chosen) -> Chosen:
    """A system text that all tasks have is part of the set-up, so it becomes the benchmark's. No request changes."""
    first, earlier, subject = chosen.tasks[0], chosen.settings.system, chosen.subject
    shared = earlier
    if all(task.system == first.system for task in chosen.tasks):
        shared = first.system or None

        def in_full(owner: Owner) -> Owner:
            """Its own text came before the tasks', and will replace the benchmark's."""
            system = None if owner.system is None else system_for(first, str(owner.system), earlier) or ""
            return owner.model_copy(update={"system": system})

        roles = {name: in_full(role) for name, role in subject.roles.items()}
        subject = in_full(subject).model_copy(update={"roles": roles})
    if chosen.is_from_logs:  # Such a benchmark has no `system`, and its tasks keep theirs for the judge.
        shared = shared if subject.system is None else None
        tasks = chosen.tasks
    else:
        tasks = [task.model_copy(update={"system": None}) if task.system == shared else task for task in chosen.tasks]
    settings = chosen.settings.model_copy(update={"system": shared})
    return dataclasses.replace(chosen, subject=subject, settings=settings, tasks=tasks)
