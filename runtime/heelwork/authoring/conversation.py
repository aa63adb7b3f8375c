"""A conversation with a flow in this process: the real runtime, with a fixed clock and stubs."""

import asyncio
import logging
from abc import ABC, abstractmethod
from collections.abc import Coroutine, Mapping
from logging.handlers import BufferingHandler
from math import inf, nextafter

from heelwork.assistant.assistant import Assistant
from heelwork.authoring.dialogues import timestamp
from heelwork.authoring.script import WITH_A_CALL
from heelwork.authoring.stubs import REAL, is_computation, outcome_of, sequence
from heelwork.authoring.transcript import Exchange, Sending
from heelwork.backends import Backends
from heelwork.engine.call import ACTIONS
from heelwork.engine.effects import Effect, Failed, Outcome
from heelwork.engine.walk import Walk
from heelwork.flow.compiled import Flow
from heelwork.flow.faults import FlowError, Place
from heelwork.payloads import Json, Limits, Reply
from heelwork.service import alarms
from heelwork.service.runtime import Runtime
from heelwork.stores import Member
from heelwork.stores.memory import MemoryStore

log = logging.getLogger("heelwork")


class Unplayable(Exception):
    """The turn could not be played as written."""


def _as_reply(answer: Reply) -> Reply:
    """The reply behind the assistant's answer, with the text that the user reads."""
    if "reply" in answer:
        return {**answer["reply"], "text": answer["text"]}
    if "status" not in answer:
        raise Unplayable("this message starts no session: say something that asks for the flow")
    return answer


class Talk(ABC):
    """One side of a conversation, wherever the flow runs."""

    def __init__(self, flow: Flow, host: Mapping[str, Json] | None) -> None:
        self.flow, self.host = flow, dict(host or {})
        self.session_id = ""
        self.exchanges: list[Exchange] = []
        self._pauses = ["", ""]

    def start(self, updates: Json = None, **more: Json) -> Reply:
        return self.play({"start": updates, **more}).reply

    def answer(self, updates: Json = None, **more: Json) -> Reply:
        """A `continue`. Here and elsewhere, `more` takes the other keys of a turn, such as `skip` or `forget`."""
        return self.play({"continue": updates, **more}).reply

    def reset(self, updates: Json = None, **more: Json) -> Reply:
        return self.play({"reset": updates, **more}).reply

    def say(self, text: str) -> Reply:
        return self.play({"say": text}).reply

    def decide(self, outcome: str, **more: Json) -> Reply:
        return self.play({"decide": outcome, **more}).reply

    def post(self, event: str, data: Json = None) -> Reply:
        return self.play({"event": event, "with": data}).reply

    @property
    def state(self) -> dict[str, Json]:
        return dict(self._read().get("state", {}))

    @property
    def inbox_item(self) -> Json:
        return next((item for item in self._inbox().get("items", ()) if item["sessionId"] == self.session_id), None)

    def play(self, sent: dict[str, Json]) -> Exchange:
        """One turn, as a dialogue writes it."""
        pause_id = self._pauses[-2 if sent.get("pause") == "previous" else -1]
        if "decide" in sent:
            reply = self._looked(self._decide(pause_id, sent["decide"], sent.get("record"), sent.get("role")))
        elif "event" in sent:
            reply = self._looked(self._post(sent["event"], sent.get("with") or {}))
        elif "say" in sent:
            reply = _as_reply(self._say(str(sent["say"]), self.session_id or None))
        elif sent.keys().isdisjoint(ACTIONS):
            reply = self._looked({})
        else:
            action = next(action for action in ACTIONS if action in sent)
            arguments = {key: value for key, value in sent.items() if key in WITH_A_CALL}
            arguments |= {"action": action, "sessionId": self.session_id, "stateUpdates": sent[action]}
            reply = self._call(arguments | ({"pauseId": pause_id} if "pause" in sent or self._has_looked() else {}))
        self.session_id = reply.get("sessionId", self.session_id)
        if reply.get("pauseId", self._pauses[-1]) != self._pauses[-1]:
            self._pauses.append(reply["pauseId"])
        self.exchanges.append(Exchange(sent, reply))
        return self.exchanges[-1]

    def _looked(self, receipt: Reply) -> Reply:
        """What a decision or an event is told holds none of the session, so the script looks as its user would."""
        seen = receipt if receipt.get("status") == "error" else self._read()
        return dict(seen.get("reply", seen))

    def _has_looked(self) -> bool:
        """The script has seen a widget that no call brought, and says so as a front end would."""
        last = self.exchanges[-1] if self.exchanges else None
        return bool(last and last.reply.get("status") == "widget" and last.sent.keys().isdisjoint(ACTIONS))

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def _call(self, arguments: dict[str, Json]) -> Reply: ...

    @abstractmethod
    def _say(self, text: str, session_id: str | None) -> Reply: ...

    @abstractmethod
    def _decide(self, pause_id: str, outcome: str, record: Json, role: str | None) -> Reply: ...

    @abstractmethod
    def _post(self, event: str, data: Json) -> Reply: ...

    @abstractmethod
    def _read(self) -> Reply: ...

    @abstractmethod
    def _inbox(self) -> Reply: ...


class Conversation(Talk):
    def __init__(
        self,
        flow: Flow,
        stubs: Mapping[str, Json] | None = None,
        *,
        host: Mapping[str, Json] | None = None,
        now: str = "",
        real: bool = False,
    ) -> None:
        super().__init__(flow, host)
        self.now, self.real = timestamp(now, flow), real
        self.walks: list[Walk] = []
        """Every walk that the engine made, for coverage."""
        self.log = BufferingHandler(10_000)
        self._stubs: dict[str, list[Json]] = {}
        self._ran: list[Sending] = []
        self._events: list[str] = []
        self._problem = ""
        self._roles = flow.roles
        self._loop = asyncio.Runner(loop_factory=asyncio.new_event_loop)
        self._backends: Backends | None = None
        self._unserved: dict[Place, str] = {}
        self._runtime = Runtime(
            [flow], MemoryStore(self._clock), clock=self._clock, on_event=self._hear, _perform=self._perform
        )
        self._runtime.observe(lambda turn: self.walks.extend(turn.result.walks))
        self.stub(stubs or {})

    def stub(self, stubs: Mapping[str, Json]) -> None:
        self._stubs |= {name: sequence(stub) for name, stub in stubs.items()}

    def wait(self, seconds: float) -> None:
        """Does what falls due, each at its own time. What runs counts towards the next turn."""
        self.log.flush()
        until, index = self.now + seconds, alarms.index(self.flow.id)
        while due := self._run(self._runtime.store.page(index, Member(nextafter(self.now, inf), ""), until, limit=1)):
            self.now = due[0].rank
            self._run(self._runtime.tick())
        self.now = until

    def play(self, sent: dict[str, Json]) -> Exchange:
        """Raises Unplayable if a step was due that may not run."""
        exchange = super().play(sent)
        self._run(self._runtime.tick())
        self.exchanges[-1] = exchange._replace(ran=tuple(self._ran), events=tuple(self._events))
        problem, self._ran, self._events, self._problem = self._problem, [], [], ""
        if problem:
            self.exchanges.pop()
            raise Unplayable(problem)
        return self.exchanges[-1]

    def close(self) -> None:
        if self._backends:
            self._run(self._backends.close())
        self._run(self._runtime.close())
        self._loop.close()

    def _clock(self) -> float:
        return self.now

    async def _hear(self, event: Json) -> None:
        self._events.append(event["type"])

    def _run(self, work: Coroutine[Json, Json, Json]) -> Json:
        log.addHandler(self.log)
        try:
            return self._loop.run(work)
        finally:
            log.removeHandler(self.log)

    async def _perform(self, effect: Effect) -> Outcome:
        step = effect.step
        stubs = self._stubs.get(step.id) or self._stubs.get(step.name)
        if not stubs and not (self.real or is_computation(step)):
            why = "reaches the network" if step.pure else "has a side effect"
            self._problem = f"step '{step.name}' {why} and has no stub: give it one, or {REAL} to let it run"
            return Failed("has no stub")
        stub = REAL if not stubs else stubs.pop(0) if len(stubs) > 1 else stubs[0]
        outcome = await self._really(effect) if stub == REAL else outcome_of(stub)
        self._ran.append(Sending.of(effect, outcome))
        return outcome

    async def _really(self, effect: Effect) -> Outcome:
        if self._backends is None:
            try:
                self._backends = Backends([self.flow], Limits())
            except FlowError as error:
                # The environment need only serve the steps that really run.
                self._backends, self._unserved = Backends([], Limits()), dict(error.faults)
        if problem := self._unserved.get(effect.step.place):
            self._problem = f"step '{effect.step.name}' cannot really run: {problem}"
            return Failed("has no address")
        outcome = await self._backends(effect)
        return outcome._replace(is_last=True) if isinstance(outcome, Failed) else outcome

    def _call(self, arguments: dict[str, Json]) -> Reply:
        return dict(self._run(self._runtime.call(self.flow.id, arguments, host=self.host)))

    def _say(self, text: str, session_id: str | None) -> Reply:
        return dict(self._run(Assistant(self._runtime).say(text, session_id=session_id, host=self.host)))

    def _decide(self, pause_id: str, outcome: str, record: Json, role: str | None) -> Reply:
        roles = {role} if role else self._roles
        work = self._runtime.decide(self.session_id, pause_id, outcome, person="dialogue", roles=roles, record=record)
        return dict(self._run(work))

    def _post(self, event: str, data: Json) -> Reply:
        return dict(self._run(self._runtime.post_event(self.session_id, event, data)))

    def _read(self) -> Reply:
        return dict(self._run(self._runtime.session(self.session_id)))

    def _inbox(self) -> Reply:
        return dict(self._run(self._runtime.inbox(self._roles)))
