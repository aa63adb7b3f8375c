"""The cases that wait for people, and their decisions. Failures are raised as CallError."""

from collections.abc import Callable, Collection
from functools import cache
from typing import TYPE_CHECKING

from heelwork.engine.commands import Decision
from heelwork.engine.output.result import TurnResult
from heelwork.engine.session import Decided
from heelwork.engine.step import standing
from heelwork.errors import CallError
from heelwork.payloads import Json, Reply, copied
from heelwork.presentation.cases import Case, Query, moment, reference
from heelwork.presentation.replies import lines, reply_to
from heelwork.presentation.standing import Standing
from heelwork.service.executor import Executor
from heelwork.service.worklist import Worklist, leave_out

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

_TOLD_TO_OTHERS = ("status", "outcome", "code", "sessionId", "step", "role", "pauseId")


class Inbox:
    def __init__(self, executor: Executor, signing_key: Callable[[], "Ed25519PrivateKey"]) -> None:
        self._executor, self._sessions, self._signing_key = executor, executor.sessions, cache(signing_key)
        self._worklist, self.now = Worklist(executor), executor.clock

    async def page(self, roles: Collection[str], query: Query, describe: Callable[[Case, float], Reply]) -> Reply:
        page, items = await self._worklist.page(roles, query), []
        for case in page.cases:
            try:
                items.append(describe(case, self.now()))
            except Exception as error:
                leave_out(case.step.role, error)
        return {"items": items, "total": page.total} | ({"next": page.next} if page.next else {})

    async def decide(
        self, id: str, pause_id: str, outcome: str, person: str, roles: Collection[str], record: Json, remark: str
    ) -> Reply:
        from heelwork.service import attestations  # Few flows have a person's step, and the library is slow to import.

        def attest(decided: dict[str, Json]) -> str:
            statement = decided | {"person": person, "outcome": outcome, "pauseId": pause_id}
            return attestations.attest(self._signing_key(), id, self._executor.clock(), statement)

        decision = Decision(pause_id, outcome, roles, record, attest, person, remark)
        result = await self._executor.execute_on(id, decision)
        return told_to_others(result, "The decision is recorded. Do not send it again.")

    async def sheet(self, id: str, name: str, roles: Collection[str], pause_id: str = "") -> bytes:
        """A table that an inbox item shows, as CSV. With the item's `pause_id`, it is that table or a conflict."""
        flow, loaded = await self._sessions.find(id)
        loaded = await self._executor.up_to_date(flow, loaded)
        case = Case.of(Standing(standing(flow, loaded.session)))
        if pause_id and pause_id != loaded.session.pause_id and not flow.roles.isdisjoint(roles):
            raise CallError("conflict", "This case has changed. Read the inbox again.")
        if case is None or case.step.role not in roles:
            raise CallError("forbidden", "This session is not waiting for a person in this key's roles.")
        if name not in (shown := case.sheets):
            raise CallError("invalid_call", f"There is no such sheet. This step shows: {', '.join(shown) or 'none'}.")
        return shown[name].csv()


def described(case: Case, now: float) -> Reply:
    step, found = case.step, case.standing
    item = {
        "sessionId": found.session_id,
        "reference": reference(found.session_id),
        "flow": found.flow.id,
        "step": step.id,
        "role": step.role,
        "pauseId": case.pause_id,
        "data": case.data,
        "text": "\n".join(filter(None, (case.text, *lines(found.wording, step.show), case.notice))),
        "since": moment(case.since),
        "overdue": case.is_overdue(now),
        "outcomes": list(case.offers),
        "sheets": list(case.sheets),
    }
    item |= {"deadline": moment(case.deadline)} if case.deadline else {}
    item |= {"hold": decision_of(case.hold)} if case.hold else {}
    item |= {"changed": case.changed} if case.changed else {}
    item |= {"recordSchema": case.inputs[0].rules.schema} if case.inputs else {}
    return dict(copied(item))


def decision_of(decided: Decided) -> Reply:
    return {"time": moment(decided.at), "person": decided.person, "outcome": decided.outcome, "remark": decided.remark}


def told_to_others(result: TurnResult, after_failure: str) -> Reply:
    """Where the session stands, without any of its values."""
    reply = reply_to(Standing(result))
    told = {key: reply[key] for key in _TOLD_TO_OTHERS if key in reply}
    if result.failure:
        return told | {"error": result.failure.message, "nextStep": after_failure}
    return told
