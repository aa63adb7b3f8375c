"""The cases that wait for people, and their decisions. Failures are raised as CallError."""

import asyncio
import logging
from collections.abc import Callable, Collection
from datetime import UTC, datetime
from functools import cache
from operator import itemgetter
from typing import TYPE_CHECKING

from heelwork.engine.commands import Decision
from heelwork.engine.output.result import TurnResult
from heelwork.engine.step import standing
from heelwork.errors import CallError
from heelwork.payloads import Json, Reply, copied
from heelwork.presentation.cases import Case
from heelwork.presentation.failures import as_call_error
from heelwork.presentation.replies import lines, reply_to
from heelwork.presentation.standing import Standing
from heelwork.service.executor import Executor
from heelwork.service.indexes import cases, inbox_name
from heelwork.service.sessions import inbox_entry
from heelwork.stores import StoreUnavailable

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

log = logging.getLogger("heelwork")
_LISTING_GRACE = 60
_AT_ONCE = 16
_TOLD_TO_OTHERS = ("status", "outcome", "code", "sessionId", "step", "role", "pauseId")


class Inbox:
    def __init__(self, executor: Executor, signing_key: Callable[[], "Ed25519PrivateKey"]) -> None:
        self._executor, self._sessions, self._signing_key = executor, executor.sessions, cache(signing_key)

    async def items(self, roles: Collection[str]) -> Reply:
        items = []
        for role in set(roles):
            members = [case.name async for case in cases(self._sessions.store, role)]
            for start in range(0, len(members), _AT_ONCE):
                items += await asyncio.gather(*(self._item(role, each) for each in members[start : start + _AT_ONCE]))
        # A session that has just been paused afresh may be another role's now, or be listed twice.
        mine = {item["sessionId"]: item for item in items if item and item["role"] in roles}
        return {"items": sorted(mine.values(), key=itemgetter("since", "sessionId"))}

    async def _item(self, role: str, member: str) -> Reply | None:
        """One case that cannot be read must not hide the others."""
        try:
            case = await self._case(role, member)
            return _described(case, self._executor.clock()) if case else None
        except StoreUnavailable:
            raise
        except Exception as error:
            if (failure := as_call_error(error)).code != "unknown_session":
                log.error("a case is left out of the inbox of '%s': %s", role, failure.message)
            return None

    async def _case(self, role: str, member: str) -> Case | None:
        id, _, since = member.split()
        loaded = await self._sessions.load(id)
        if not loaded or inbox_entry(loaded.session) != (inbox_name(role), member):
            # Left by a crash or a lost race, unless its session is being written just now.
            if self._executor.clock() > int(since) + _LISTING_GRACE:
                await self._sessions.store.remove(inbox_name(role), member)
            return None
        flow = self._sessions.flow_of(loaded.session)
        return Case.of(Standing(standing(flow, (await self._executor.up_to_date(flow, loaded)).session)))

    async def decide(
        self, id: str, pause_id: str, outcome: str, person: str, roles: Collection[str], record: Json
    ) -> Reply:
        from heelwork.service import attestations  # Few flows have a person's step, and the library is slow to import.

        def attest(decided: dict[str, Json]) -> str:
            statement = decided | {"person": person, "outcome": outcome, "pauseId": pause_id}
            return attestations.attest(self._signing_key(), id, self._executor.clock(), statement)

        decision = Decision(pause_id, outcome, roles, record, attest)
        result = await self._executor.execute_on(id, decision)
        return told_to_others(result, "The decision is recorded. Do not send it again.")

    async def sheet(self, id: str, name: str, roles: Collection[str]) -> bytes:
        """A table that an inbox item shows, as CSV."""
        flow, loaded = await self._sessions.find(id)
        case = Case.of(Standing(standing(flow, loaded.session)))
        if case is None or case.step.role not in roles:
            raise CallError("forbidden", "This session is not waiting for a person in this key's roles.")
        if name not in (shown := case.sheets):
            raise CallError("invalid_call", f"There is no such sheet. This step shows: {', '.join(shown) or 'none'}.")
        return shown[name].csv()


def _described(case: Case, now: float) -> Reply:
    step, found = case.step, case.standing
    item = {
        "sessionId": found.session_id,
        "flow": found.flow.id,
        "step": step.id,
        "role": step.role,
        "pauseId": found.pause_id,
        "data": case.data,
        "text": "\n".join(filter(None, (case.text, *lines(found.wording, step.show), case.notice))),
        "since": datetime.fromtimestamp(case.since, UTC).isoformat(),
        "overdue": bool(step.deadline and now > case.since + step.deadline),
        "sheets": list(case.sheets),
    }
    item |= {"changed": case.changed} if case.changed else {}
    item |= {"recordSchema": case.inputs[0].rules.schema} if case.inputs else {}
    return dict(copied(item))


def told_to_others(result: TurnResult, after_failure: str) -> Reply:
    """Where the session stands, without any of its values."""
    reply = reply_to(Standing(result))
    told = {key: reply[key] for key in _TOLD_TO_OTHERS if key in reply}
    if result.failure:
        return told | {"error": result.failure.message, "nextStep": after_failure}
    return told
