"""Plays a dialogue against a running server, where there are no stubs and the clock is the real one."""

import contextlib
import json
import re
import time
from collections.abc import Mapping
from urllib.parse import quote

import httpx

from heelwork.authoring.conversation import Talk, Unplayable
from heelwork.authoring.dialogues import Dialogue
from heelwork.authoring.runner import Played, play_turn
from heelwork.authoring.script import TurnSpec
from heelwork.authoring.stubs import REAL, outcome_of, sequence
from heelwork.engine.effects import Done
from heelwork.flow.paths import without_item
from heelwork.payloads import Json, Reply

_NEEDED = {"decide": "person", "event": "service"}


class Remote(Talk):
    def __init__(self, dialogue: Dialogue, client: httpx.Client, keys: Mapping[str, str | None]) -> None:
        super().__init__(dialogue.flow, dialogue.host)
        self._client, self._keys = client, keys

    def close(self) -> None:
        """Leaves nothing of the test in the server's store, or in anyone's inbox."""
        if self.session_id:
            self._send("agent", "DELETE", self._session)

    @property
    def _session(self) -> str:
        return f"v1/sessions/{quote(self.session_id, safe='')}"

    def _call(self, arguments: dict[str, Json]) -> Reply:
        return self._send("agent", "POST", f"v1/flows/{self.flow.id}", arguments)

    def _say(self, text: str, session_id: str | None) -> Reply:
        return self._send("agent", "POST", "v1/messages", {"text": text, "flow": self.flow.id, "sessionId": session_id})

    def _decide(self, pause_id: str, outcome: str, record: Json, role: str | None) -> Reply:
        decision = {"pauseId": pause_id, "outcome": outcome} | ({} if record is None else {"record": record})
        return self._send("person", "POST", f"{self._session}/decisions", decision)

    def _post(self, event: str, data: Json) -> Reply:
        return self._send("service", "POST", f"{self._session}/events", {"event": event, "data": data})

    def _read(self) -> Reply:
        return self._send("agent", "GET", self._session)

    def _inbox(self) -> Reply:
        return self._send("person", "GET", "v1/inbox")

    def _send(self, kind: str, method: str, path: str, body: Json = None) -> Reply:
        headers = {"Authorization": f"Bearer {key}"} if (key := self._keys.get(kind)) else {}
        headers |= {"Heelwork-Host": json.dumps(self.host)} if self.host and kind == "agent" else {}
        try:
            reply = self._client.request(method, path, json=body, headers=headers).json()
        except httpx.HTTPError as error:
            raise Unplayable(f"the server could not be reached ({type(error).__name__}): check --url") from None
        except ValueError:
            reply = None
        if not isinstance(reply, dict) or not reply.keys() & {"sessionId", "nextStep", "items", "text"}:
            raise Unplayable("the answer is not a Heelwork server's: check --url")
        return reply


def play_live(dialogue: Dialogue, client: httpx.Client, keys: Mapping[str, str | None]) -> Played:
    """`keys` are by kind: agent, person and service."""
    if reason := _obstacle(dialogue, keys):
        return Played(dialogue, skipped=reason)
    began, talk, stubbed = time.perf_counter(), Remote(dialogue, client, keys), _stubbed_fields(dialogue)
    failures = (play_turn(dialogue, _observable(turn, stubbed), talk) for turn in dialogue.turns)
    failure = next(filter(None, failures), "")
    with contextlib.suppress(Unplayable):
        talk.close()
    return Played(dialogue, failure, seconds=time.perf_counter() - began)


def _stubs(dialogue: Dialogue) -> list[tuple[str, Json]]:
    tables = [dialogue.stubs, *(turn.stubs for turn in dialogue.turns)]
    return [(name, stub) for table in tables for name in table for stub in sequence(table[name]) if stub != REAL]


def _obstacle(dialogue: Dialogue, keys: Mapping[str, str | None]) -> str:
    if dialogue.now or any(turn.later for turn in dialogue.turns):
        return "it sets the clock"
    if not all(isinstance(outcome_of(stub), Done) for _, stub in _stubs(dialogue)):
        return "it makes a step fail or refuse"
    if any(turn.role for turn in dialogue.turns):
        return "it chooses a person's role"
    needed = [_NEEDED.get(turn.verb, "person" * (turn.inbox is not None)) for turn in dialogue.turns]
    lacking = [kind for kind in [*needed, "agent" * bool(dialogue.host)] if kind and not keys.get(kind)]
    return f"it needs --{lacking[0]}-key" if lacking else ""


def _stubbed_fields(dialogue: Dialogue) -> set[str]:
    steps = {without_item(name) for name, _ in _stubs(dialogue)}
    return {field.name for step in dialogue.flow.steps if step.name in steps for field in step.sets}


def _observable(turn: TurnSpec, stubbed: set[str]) -> TurnSpec:
    """A server does not tell which steps ran, and its results are not the stubs'."""
    kept = {key: _without(getattr(turn, key), stubbed) for key in ("state", "data", "result")}
    return turn.model_copy(update=kept | {"ran": None, "inputs": None} | ({"says": None} if stubbed else {}))


def _without(value: Json, names: set[str], prefix: str = "") -> Json:
    if isinstance(value, list):
        return [_without(item, names, prefix) for item in value]
    if not isinstance(value, dict):
        return value
    kept = {key: item for key, item in value.items() if re.sub(r"\.[0-9]+", "", prefix + key) not in names}
    return {key: _without(item, names, f"{prefix}{key}.") for key, item in kept.items()}
