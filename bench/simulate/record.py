"""What the user, the manager and the shop did and saw. A moment is a line number of the transcript."""

import json
from collections import Counter
from collections.abc import Iterator
from contextvars import ContextVar
from dataclasses import dataclass, field
from math import inf
from typing import Any

from bench.simulate.flows import original
from heelwork.engine.effects import Done, Failed, Refused

Data = dict[str, Any]
Outcome = Done | Refused | Failed
Findings = Iterator[tuple[float, str]]


@dataclass(eq=False)
class Call:
    """One call of the user's, with all its copies and retries."""

    began: int
    updates: Data
    """By the fields' original names."""
    forget: list[str]
    summary: Data | None = None
    """What the confirmation showed, with its `fee`, if this call answers one."""
    is_faulty: bool = False
    """It holds a name or a value that the flow's own rules refuse."""
    ended: float = inf
    reply: Data = field(default_factory=dict)

    @property
    def has_wish(self) -> bool:
        return bool(self.forget or self.updates.keys() - {"agreed", "locale"})

    @property
    def refused(self) -> dict[str, str]:
        return {original(each["field"]): each["code"] for each in self.reply.get("rejected", ())}


caller: ContextVar[Call | None] = ContextVar("caller", default=None)
"""The call on whose behalf a task runs."""


@dataclass(eq=False)
class Request:
    """One attempt at a step, as the shop saw it."""

    moment: int
    time: float
    step: str
    key: str
    body: Data
    cause: Call | None
    held: Data
    """The cart, the hold and the guests, when it arrived."""
    took_effect: bool = False
    outcome: Outcome | None = None
    answered: float = inf

    @property
    def inputs(self) -> Data:
        """A change of language repeats no step."""
        return {name: value for name, value in self.body.items() if name != "locale"}


@dataclass(eq=False)
class Decision:
    began: int
    shown: Data
    outcome: str
    ended: float = inf
    is_acknowledged: bool = False


@dataclass
class Record:
    lines: list[tuple[object, ...]] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)
    requests: list[Request] = field(default_factory=list)
    decisions: list[Decision] = field(default_factory=list)
    events: list[tuple[int, Data]] = field(default_factory=list)
    """The replies to the shop's event, each with its moment."""
    heard: list[Data] = field(default_factory=list)
    """The events that reached the host."""
    left: float = inf
    """When the user left for good."""
    last_seen: Data = field(default_factory=dict)
    """Since then: where the session stood when it could last be read."""
    deployed: float = inf
    mishaps: list[int] = field(default_factory=list)
    """The crashes, outages and stalls: after one, a worker may not know what was sent or answered."""
    situations: Counter[str] = field(default_factory=Counter)

    def note(self, *parts: object) -> int:
        self.lines.append(parts)
        return len(self.lines)

    def meet(self, situation: str) -> int:
        self.situations[situation] += 1
        return self.note(f"({situation})")

    def sent(self, step: str) -> list[Request]:
        return [request for request in self.requests if request.step == step]

    def wishes(self, name: str) -> list[Call]:
        """The calls that gave a field a value while it could still be changed."""
        return [call for call in self.calls if name in call.updates and call.refused.get(name) != "locked"]

    def refusals(self) -> list[Request]:
        return [request for request in self.requests if isinstance(request.outcome, Refused)]

    def had_mishap(self, moment: float) -> bool:
        return any(mishap < moment for mishap in self.mishaps)

    def may_be_in_doubt(self, request: Request) -> bool:
        """Whether the runtime has reason not to know what an earlier attempt under this key did."""
        earlier = [each.outcome for each in self.requests if each.key == request.key and each.moment < request.moment]
        return self.had_mishap(request.moment) or any(
            isinstance(each, Failed) and not each.definite for each in earlier
        )

    def transcript(self) -> str:
        return "\n".join(f"{moment:3} {' '.join(map(_brief, parts))}" for moment, parts in enumerate(self.lines, 1))


def _brief(part: object) -> str:
    if not isinstance(part, dict):
        return str(part)
    noise = ("sessionId", "nextStep", "fieldSchema", "question", "interactive", "tool")
    return json.dumps({key: value for key, value in part.items() if key not in noise}, ensure_ascii=False)
