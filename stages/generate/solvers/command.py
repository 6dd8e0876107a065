"""A user's agent as a command, which runs once for each turn."""

import asyncio
import contextlib
import math
import sys
import tempfile
import threading
from pathlib import Path

from worthit.processes import commands
from worthit.runtime import event_loop
from worthit.spec.agents.manifest import PROMPT, PYTHON
from worthit.spec.errors import STOPPED, Incomplete
from worthit.spec.shortening import shortened
from worthit.spec.solver import Brief
from worthit.stages.generate.meter import Meter
from worthit.stages.generate.metering import Connection, agent_environment
from worthit.stages.generate.solvers.agent import AgentSolver
from worthit.stages.generate.solvers.coding_agent.outages import OUTAGE_EXIT_CODE
from worthit.stages.generate.solvers.supervise import Failed
from worthit.warehouse.details import Details
from worthit.warehouse.records import to_json

MAX_OUTPUT_BYTES = 1_000_000
_STDERR_CHARACTERS = 64_000
_LINES_QUOTED = 3


class CommandSolver(AgentSolver):
    async def answer(self, brief: Brief, meter: Meter, details: Details) -> str:
        spec, name = self.subject.spec, self.subject.name
        connection = Connection(self.context, spec.use_model) if spec.is_metered else None
        env, is_over = agent_environment(self.subject, connection), threading.Event()
        with connection.serving(meter) if connection else contextlib.nullcontext():
            running = asyncio.ensure_future(event_loop.call(self._run, brief, env, is_over))
            try:
                ended: commands.Ended = await asyncio.shield(running)
            except asyncio.CancelledError:
                is_over.set()
                details.stderr = self._kept_stderr(await running)
                raise
        details.stderr = self._kept_stderr(ended)
        said = " ".join(details.stderr.strip().splitlines()[-_LINES_QUOTED:])[-1000:]
        if ended.code is None:
            raise Incomplete(f'The command of "{name}" could not be started: {said}.')
        if ended.cut_by == "output":
            raise Failed(f"Its output ran past the limit of {MAX_OUTPUT_BYTES // 10**6} MB.", "too_large")
        if ended.code == OUTAGE_EXIT_CODE:
            raise Incomplete(f'The command of "{name}" exited with {OUTAGE_EXIT_CODE}, which signals an outage. {said}')
        if ended.code and self.context.stop.signal:
            raise Incomplete(STOPPED)
        if ended.code:
            raise Failed(f"The command exited with {ended.code}. {said}".strip())
        return ended.stdout.rstrip("\r\n")

    def _run(self, brief: Brief, env: dict[str, str], is_over: threading.Event) -> commands.Ended:
        words = self.subject.spec.command or []
        command = [
            sys.executable if words[0] == PYTHON else words[0],
            *(word.replace(PROMPT, brief.prompt) for word in words[1:]),
        ]
        stdin = b"" if any(PROMPT in word for word in words[1:]) else brief.prompt.encode()
        with tempfile.TemporaryDirectory(prefix="worthit-brief-") as folder:
            env = env | {"WORTHIT_BRIEF": str(_write_brief(brief, Path(folder)))}
            home = self.context.plan.folder or Path()
            return commands.run(command, home, env, math.inf, is_over.is_set, stdin, MAX_OUTPUT_BYTES)

    def _kept_stderr(self, ended: commands.Ended) -> str:
        masked = self.context.secrets.mask_log(shortened(ended.stderr, 4 * _STDERR_CHARACTERS))
        return shortened(masked, _STDERR_CHARACTERS)


def _write_brief(brief: Brief, folder: Path) -> Path:
    images = []
    for number, image in enumerate(brief.images, 1):
        (path := folder / f"{number}.{str(image.media_type).rpartition('/')[2]}").write_bytes(image.data)
        images.append({"path": str(path), "media_type": image.media_type})
    fields = {"prompt": brief.prompt, "system": brief.system, "history": brief.history, "images": images}
    (file := folder / "brief.json").write_text(to_json(fields), "utf-8")
    return file
