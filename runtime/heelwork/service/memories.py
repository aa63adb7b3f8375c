"""What a sub-flow with `remember` gave a subject, for that subject's other sessions."""

import os
from collections.abc import Callable

import msgspec

from heelwork.engine.effects import Done
from heelwork.engine.session import Session
from heelwork.flow.step_kinds import Remembering
from heelwork.payloads import Json, encode, token
from heelwork.service.identity import Identity
from heelwork.service.subjects import Subjects
from heelwork.stores import REVISION_LENGTH, Record, Store


class Memories:
    def __init__(self, store: Store, subjects: Subjects, clock: Callable[[], float]) -> None:
        self._store, self._subjects, self._clock = store, subjects, clock

    async def perform(self, session: Session, step: Remembering, inputs: dict[str, Json]) -> Done:
        """Keeps the `memory` among the inputs, or else looks one up."""
        if session.subject is None:
            return Done({})
        key = f"memory:{token([session.owner, session.subject, step.of, inputs['given']], 16)}"
        found = await self._store.load(key)
        if "memory" in inputs:
            await self._subjects.keep(Identity(session.owner, session.subject), key, step.seconds)
            data = encode({"at": self._clock(), "memory": inputs["memory"]})
            # If another session has written meanwhile, its result is as new as this one.
            await self._store.swap(
                key, found and found.revision, Record(os.urandom(REVISION_LENGTH), data), step.seconds
            )
        elif found and (kept := msgspec.json.decode(found.data))["at"] + step.seconds > self._clock():
            return Done(kept)
        return Done({})
