"""Decides whether a task is done, in a workspace where the agent has ended."""

from collections.abc import Callable

from worthit.processes.commands import Ended
from worthit.spec.agents.manifest import AgentTask
from worthit.stages.generate.environments.repository.workspace import Workspace
from worthit.warehouse.details import Details


class Verifier:
    """One serves all trials of a run, on several threads."""

    def verify(self, workspace: Workspace, task: AgentTask, details: Details, kept: Callable[[str], str]) -> Ended:
        """Adds to `details` what the grader needs. `kept` masks and shortens a text that is to be stored."""
        workspace.put_tests_in_place()
        ended = workspace.run(task.verify)
        code = None if ended.cut_by else ended.code
        unfinished = f"Verify {workspace.ending(ended)}." if code is None else ""
        said = [ended.stdout, "" if ended.code is None else ended.stderr, unfinished]
        details.verify_exit_code = code
        details.verify_output = kept("\n".join(part.rstrip() for part in said if part))
        if ended.is_success:
            details.tests_missing = task.tests_missing(ended.output) or None
        return ended
