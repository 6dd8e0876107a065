"""A stand-in for the handle, which records what each call saw and what was in flight beside it."""

import asyncio
from collections import Counter
from dataclasses import dataclass

from worthit.patterns import default_registry
from worthit.spec.solver import Brief, Tool


def look_up(key: str) -> str:
    """Finds a record by its {key}."""
    return key


BRIEF = Brief("How many {eggs} are left? {0} $x", system="Be {terse}.", tools=(Tool(look_up),))


@dataclass
class Call:
    role: str
    brief: Brief | None
    text: str | None
    in_flight: int


class FakeModel:
    """Replies from a script by role, whose last entry repeats. Unscripted roles reply `<role 1>`, `<role 2>`, ..."""

    def __init__(self, **script):
        self.script = script
        self.calls = []
        self._counts = Counter()
        self._in_flight = 0

    async def solve(self, brief, *, notes=None, role="solve"):
        return await self._call(role, brief, notes)

    async def ask(self, prompt, *, role="ask"):
        return await self._call(role, None, prompt)

    async def _call(self, role, brief, text):
        self._in_flight += 1
        self.calls.append(Call(role, brief, text, self._in_flight))
        reply = self.reply(role)
        await asyncio.sleep(0)
        self._in_flight -= 1
        return reply

    def reply(self, role):
        self._counts[role] += 1
        number = self._counts[role]
        replies = self.script.get(role, [f"<{role} {number}>"])
        return replies[min(number, len(replies)) - 1]

    def run(self, pattern, **options):
        return asyncio.run(default_registry()[pattern](BRIEF, self, **options))

    def seen(self, role):
        return [call.text for call in self.calls if call.role == role]

    @property
    def roles(self):
        return " ".join(call.role for call in self.calls)

    @property
    def steps(self):
        """A call that finds none in flight begins a step."""
        return self.in_flight.count(1)

    @property
    def in_flight(self):
        return [call.in_flight for call in self.calls]
