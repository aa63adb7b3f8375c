"""Makes an effect: at a back end, or in the records that sessions share."""

from collections.abc import Awaitable, Callable

from heelwork.engine.effects import Effect, Outcome
from heelwork.engine.journal import Due
from heelwork.flow.step_kinds import Remembering
from heelwork.service.claims import Claims
from heelwork.service.memories import Memories
from heelwork.service.subjects import Subjects
from heelwork.stores import Store

Perform = Callable[[Effect], Awaitable[Outcome]]


class Performer:
    def __init__(self, backends: Perform, store: Store, subjects: Subjects, clock: Callable[[], float]) -> None:
        self._backends = backends
        self._claims, self._memories = Claims(store, clock), Memories(store, subjects, clock)

    def __call__(self, due: Due) -> Awaitable[Outcome]:
        effect = due.effect
        if isinstance(effect.step, Remembering):
            return self._memories.perform(due.session, effect.step, effect.inputs)
        return self._claims.send(due.turn.flow, effect, self._backends) if effect.unique else self._backends(effect)
