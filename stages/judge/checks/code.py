"""The code in the output passes the task's tests, in a process of its own."""

import json
import os
import re
import secrets
import signal
import tempfile
from collections.abc import Callable
from pathlib import Path

from worthit.processes import commands, sandbox
from worthit.spec.checks import Check
from worthit.spec.errors import STOPPED, Incomplete
from worthit.spec.task import Task
from worthit.spec.validation import well_formed
from worthit.stages.judge.checks import code_process
from worthit.stages.judge.checks.text import Decision

CPU_S = 20
CLOCK_FACTOR = 6
"""A program that sleeps uses no CPU time, so it is also ended after this many times its limit by the clock."""
MEMORY_MB, OUTPUT_MB = 2000, 10
MAX_BLOCKS = 20

_START_S = 2
_SCRIPT = Path(code_process.__file__).resolve()
_FENCE = re.compile(r"[ \t]*+(`{3,}+|~{3,}+)[ \t]*+([^\s`]*+)[^`]*+")
_PYTHON_TAGS = ("", "py", "python", "python3")


def passes_tests(
    check: Check,
    task: Task,
    output: str,
    *,
    allow_unsandboxed: bool = False,
    is_stopped: Callable[[], bool] = lambda: False,
) -> Decision:
    """Raises if the fault is the sandbox's, and not the program's."""
    if (problem := sandbox.problem()) and not allow_unsandboxed:
        raise RuntimeError(f"there is no sandbox: {problem}.")
    blocks, seconds, token = code_blocks(output), check.timeout_s or CPU_S, secrets.token_hex(16)
    # A completion may close a fence that it never opened.
    unfenced = output.partition("\n```")[0] if output.count("```") == 1 or not blocks else ""
    job = {
        "blocks": [unfenced, *blocks] if unfenced or not blocks else blocks,
        "is_fenced": bool(blocks),
        "starter": check.starter or "",
        "tests": "\n".join(re.split(r"\r\n?|\n", str(check.code))),
        "token": token,
        "seconds": seconds,
        "memory": MEMORY_MB * 10**6,
        "output": OUTPUT_MB * 10**6,
    }
    with tempfile.TemporaryDirectory(prefix="worthit-code-", ignore_cleanup_errors=True) as name:
        folder, command = Path(name).resolve(), [str(sandbox.PYTHON), "-S", "-P", "-B", str(_SCRIPT)]
        if not problem:
            view = sandbox.View([*sandbox.python_files(), _SCRIPT], hidden=[Path.home(), Path.cwd()])
            command = sandbox.isolated(command, folder, view, writable={folder: folder})
        limit_s = _START_S + seconds * CLOCK_FACTOR
        ended = commands.run(command, folder, _variables(folder), limit_s, is_stopped, json.dumps(job).encode())
    if ended.cut_by == "stop":
        raise Incomplete(STOPPED)
    if not ended.stdout.startswith(code_process.STARTED):
        raise RuntimeError(f"the program could not be started: {ended.stderr.strip()[-200:] or 'no reason given'}")
    if verdict := ended.stdout.partition(token)[2].partition("\n")[0]:
        met, reason = json.loads(verdict)
        return Decision(met, well_formed(reason))
    return Decision(False, _why_unfinished(ended, seconds))


def code_blocks(output: str) -> list[str]:
    """Those in Markdown fences that may be Python. The last may lack its closing fence."""
    blocks: list[tuple[str, list[str]]] = []
    opening = ""
    for line in output.split("\n"):
        fence = _FENCE.fullmatch(line)
        if fence and not opening:
            opening = fence[1]
            blocks.append((fence[2].lower(), []))
        elif fence and fence[1].startswith(opening) and not fence[2]:
            opening = ""
        elif opening:
            blocks[-1][1].append(line)
    return ["\n".join(lines) for tag, lines in blocks if tag in _PYTHON_TAGS and "".join(lines).strip()][-MAX_BLOCKS:]


def _variables(folder: Path) -> dict[str, str]:
    return {
        "PATH": os.defpath,
        "HOME": str(folder),
        "TMPDIR": str(folder),
        "PYTHONPATH": os.pathsep.join(map(str, sandbox.packages())),
        "PYTHONUTF8": "1",
        "PYTHONHASHSEED": "0",  # The order of a set must not differ from one judging to the next.
        "OMP_NUM_THREADS": "1",  # NumPy would take memory for each core.
    }


def _why_unfinished(ended: commands.Ended, seconds: float) -> str:
    def died_of(number: int) -> bool:
        return ended.code in (-number, 128 + number)  # The second is how bubblewrap reports it.

    if ended.cut_by or died_of(signal.SIGPROF):
        return f"The program ran past its time limit of {seconds:g} s."
    if died_of(signal.SIGXFSZ):
        return f"The program wrote more than {OUTPUT_MB} MB."
    return f"The program exited before the tests ended, with code {ended.code}."
