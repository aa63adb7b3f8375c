"""A session that waits for a person, as that person is shown it. It is not for the session's caller."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from hashlib import sha256
from typing import Self

from heelwork.engine.input.decisions import stalled_person, waiting_person
from heelwork.engine.session import Decided
from heelwork.errors import CallError
from heelwork.flow.step_kinds import Person
from heelwork.payloads import Json
from heelwork.presentation.inputs import Input
from heelwork.presentation.sheets import Sheet, sheets
from heelwork.presentation.standing import Standing
from heelwork.values.text import fold

_LETTERS = "23456789ABCDEFGHJKMNPQRSTUVWXYZ"
"""None can be taken for another."""
_LONGEST_PAGE, _LONGEST_SEARCH = 100, 200


def reference(session_id: str) -> str:
    """A name such as K7Q-2M9, for the customer and the desk to say to each other. It gives no access."""
    letters = "".join(_LETTERS[byte % len(_LETTERS)] for byte in sha256(f"case {session_id}".encode()).digest()[:6])
    return f"{letters[:3]}-{letters[3:]}"


def as_reference(text: str) -> str:
    """As a person may type it, in small letters or without its dash. Empty if it cannot be one."""
    letters = re.sub(r"[\s-]", "", text).upper()
    return f"{letters[:3]}-{letters[3:]}" if re.fullmatch(f"[{_LETTERS}]{{6}}", letters) else ""


def moment(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat()


class Case:
    def __init__(self, standing: Standing, step: Person, since: int, *, is_stalled: bool = False) -> None:
        self.standing, self.step, self.since = standing, step, since
        self.is_stalled = is_stalled
        """It has changed, and cannot be decided until a step above the person's has run."""

    @classmethod
    def of(cls, standing: Standing) -> Self | None:
        """None unless the session waits for a person."""
        walked, pause = standing.result.walk, standing.result.session.pause
        step = waiting_person(walked) or stalled_person(walked)
        return cls(standing, step, pause.since, is_stalled=not walked.is_shown()) if step and pause else None

    @property
    def pause_id(self) -> str:
        """A stalled case has one that no decision fits, since it is no longer what its pause showed."""
        return self.standing.pause_id + "-stalled" * self.is_stalled

    @property
    def offers(self) -> Mapping[str, str]:
        return {} if self.is_stalled else self.step.offers

    @property
    def deadline(self) -> float | None:
        return self.since + self.step.deadline if self.step.deadline else None

    def is_overdue(self, now: float) -> bool:
        return self.deadline is not None and now > self.deadline

    @property
    def hold(self) -> Decided | None:
        """The last hold of the case as it now stands. Any other decision would have ended its pause."""
        session = self.standing.result.session
        return next((each for each in reversed(session.decisions) if each.pause_id == session.pause_id), None)

    def mentions(self, search: str) -> bool:
        """Whether each word of the search is in what the person is shown."""
        if not (words := fold(search).split()):
            return True
        values = [row.text for row in self.standing.wording.rows(self.step.show)]
        remark = self.hold.remark if self.hold else ""
        shown = fold(" ".join([reference(self.standing.session_id), self.heading, remark, *values]))
        return all(word in shown for word in words)

    @property
    def heading(self) -> str:
        wording, outcome = self.standing.wording, self.step.sets[0]
        return wording.label(outcome.name, outcome) or wording.label(self.step.id, None)

    @property
    def text(self) -> str:
        return self.standing.wording.say(self.step.text) if self.step.text and not self.is_stalled else ""

    @property
    def data(self) -> dict[str, Json]:
        return self.standing.wording.data(self.step.show)

    @property
    def sheets(self) -> dict[str, Sheet]:
        return {} if self.is_stalled else sheets(self.standing.flow, self.step.show, self.data)

    @property
    def inputs(self) -> list[Input]:
        """The record, if the step takes one."""
        return [] if self.is_stalled else list(map(self.standing.input, self.step.sets[1:]))

    @property
    def changed(self) -> list[str]:
        """If the case has come back: the paths that the last decision covered, and that have changed since."""
        return self.standing.result.walk.changed_since_decision(self.step)

    @property
    def notice(self) -> str:
        """A line for the person: why the case is stalled, or what has changed."""
        wording, fields = self.standing.wording, self.standing.flow.fields
        if self.is_stalled:
            return wording.language.say("This case has changed. It can be decided once an unfinished step has run.")
        names = ", ".join(wording.label(path, fields[path]) or path for path in self.changed)
        return names and wording.language.say("Changed since the last decision: {names}", names=names)


@dataclass(frozen=True)
class Query:
    """Which cases are wanted."""

    limit: int | None = None
    """From 1 to 100. Without it, every case is given."""
    after: str = ""
    """The `next` of the page before."""
    search: str = ""
    """A reference, or words that the case shows."""
    flow: str = ""
    overdue: bool = False
    held: bool = False

    def check(self) -> None:
        if self.limit is not None and not 1 <= self.limit <= _LONGEST_PAGE:
            raise CallError("invalid_call", f"limit must be from 1 to {_LONGEST_PAGE}.")
        if len(self.search) > _LONGEST_SEARCH:
            raise CallError("invalid_call", f"search is at most {_LONGEST_SEARCH} characters.")

    def matches(self, case: Case, now: float) -> bool:
        if (self.overdue and not case.is_overdue(now)) or (self.held and not case.hold):
            return False
        return self.flow in ("", case.standing.flow.id) and case.mentions(self.search)
