"""What was said in a conversation, and the same as a dialogue file."""

import io
import json
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.scalarstring import DoubleQuotedScalarString

from heelwork.authoring.stubs import stub_of
from heelwork.engine.call import Call
from heelwork.engine.effects import Effect, Outcome
from heelwork.flow.paths import nest, without_item
from heelwork.payloads import Json, Reply, same

_MOST_OFFERS = 30


class Sending(NamedTuple):
    """What a step sent, and what came of it."""

    step: str
    inputs: dict[str, Json]
    outcome: Outcome

    @classmethod
    def of(cls, effect: Effect, outcome: Outcome) -> "Sending":
        """Its inputs are all that it sends: in the body, the query or the address."""
        return cls(effect.step.id, nest(effect.segments | effect.query) | effect.inputs, outcome)


class Exchange(NamedTuple):
    sent: dict[str, Json]
    """As a dialogue's turn writes it: {"continue": {...}, "skip": [...]}, {"decide": "done"} and so on."""
    reply: Reply
    ran: tuple[Sending, ...] = ()
    events: tuple[str, ...] | None = None
    """Their types. None where they cannot be heard, as from a server."""
    state: Mapping[str, Json] = {}
    """The values in force after it, where they are to be expected."""
    case: Json = None
    """What the inbox then shows."""
    worked_out: tuple[str, ...] = ()
    """Words of the reply that show what a rule came to: why a list is asked about, or a choice's label."""

    @classmethod
    def of_call(cls, call: Call, reply: Reply, ran: Iterable[Sending] = ()) -> "Exchange":
        more = {"forget": list(call.forget), "skip": list(call.skip), "pause": call.pause_id and "current"}
        return cls({call.action: dict(call.updates)} | _stated(more | {"exit": call.exit}), reply, tuple(ran))

    def seen(self) -> dict[str, Json]:
        """What happened, as the expectations that it meets."""
        reply = self.reply
        return _stated(
            {
                "ran": [without_item(run.step) for run in self.ran],
                "rejected": {each["field"]: each["code"] for each in reply.get("rejected", ())},
                "cleared": reply.get("cleared"),
                **standing(reply),
            }
        )

    def values(self, before: Mapping[str, Json], session_id: str | None) -> dict[str, Json]:
        """The values that it led to, as expectations. Of the state, those that differ from `before`."""
        reply, schemas = self.reply, {each["field"]: each["fieldSchema"] for each in questions(self.reply)}
        offers = {field: schema["values"] for field, schema in schemas.items() if "values" in schema}
        found = {
            "offers": {field: values for field, values in offers.items() if len(values) <= _MOST_OFFERS},
            "says": [*filter(None, [reply.get("notice")]), *self.worked_out],
            "inputs": {without_item(run.step): run.inputs for run in self.ran if run.inputs},
            "state": _changed(before, self.state),
            "data": reply.get("data"),
            "result": reply.get("result"),
            "inbox": self.case and {"data": self.case},
        }
        # That a private value was taken shows in no state.
        is_taken = "reset" in self.sent and "rejected" not in reply
        return ({"rejected": {}} if is_taken else {}) | _stated(_without_id(found, session_id))


def _changed(before: Json, after: Mapping[str, Json]) -> dict[str, Json]:
    before = before if isinstance(before, dict) else {}
    changed = {key: value for key, value in after.items() if not same(value, before.get(key))}
    return {
        key: _changed(before.get(key), value) if isinstance(value, dict) else value for key, value in changed.items()
    }


def _without_id(value: Json, id: str | None) -> Json:
    """A session's id is new in each play, so what holds it cannot be expected."""
    if not (id and isinstance(value, dict)):
        return value
    inner = {key: _without_id(item, id) for key, item in value.items()}
    return {key: item for key, item in inner.items() if id not in one_line(item)}


def questions(reply: Reply) -> list[Reply]:
    return list(reply.get("questions", [reply] if "field" in reply else []))


def standing(reply: Reply) -> dict[str, Json]:
    match reply["status"]:
        case "interrupt":
            return {"asks": [question["field"] for question in questions(reply)]}
        case "widget":
            return {"shows": reply.get("field", reply["tool"])}
        case "waiting":
            return {"waits": reply["step"]}
        case "complete":
            return {"ends": reply["outcome"]}
    return {"error": reply["code"]}


def stubs_of(exchanges: Sequence[Exchange]) -> dict[str, Json]:
    """Each step that ran, stubbed by what it gave."""
    stubs: dict[str, list[Json]] = {}
    for run in (run for exchange in exchanges for run in exchange.ran):
        stubs.setdefault(without_item(run.step), []).append(stub_of(run.outcome))
    return {id: runs[0] if runs.count(runs[0]) == len(runs) else runs for id, runs in stubs.items()}


def as_dialogue(
    name: str,
    exchanges: Sequence[Exchange],
    host: Mapping[str, Json] = {},
    now: str = "",
    *,
    real: Collection[str] = (),
    values_from: int | None = None,
) -> str:
    """A dialogue that plays these turns again, and expects what happened. Only the `real` steps get no stub.

    The turns from the index `values_from` on also expect their values.
    """
    stubs = {id: _inline(stub) for id, stub in stubs_of(exchanges).items() if id not in real}
    head = {"dialogue": name, "now": now, "host": _inline(dict(host)), "stubs": stubs}
    turns = _turns(exchanges)
    for index in range(len(turns) if values_from is None else values_from, len(turns)):
        values = exchanges[index].values(
            exchanges[index - 1].state if index else {}, exchanges[0].reply.get("sessionId")
        )
        turns[index] |= {key: _inline(value) for key, value in values.items()}
    return _yaml(_stated(head) | {"turns": turns})


def as_turns(exchanges: Sequence[Exchange]) -> str:
    return _yaml(_turns(exchanges))


def one_line(value: Json) -> str:
    return json.dumps(value, ensure_ascii=False)


def _turns(exchanges: Sequence[Exchange]) -> list[Json]:
    return [{key: _inline(value) for key, value in (each.sent | each.seen()).items()} for each in exchanges]


def _stated(values: dict[str, Json]) -> dict[str, Json]:
    return {key: value for key, value in values.items() if value}


def _inline(value: Json) -> Json:
    if isinstance(value, str) and not re.fullmatch(r"[\w$][\w $.@-]*", value):
        return DoubleQuotedScalarString(value)
    if isinstance(value, dict):
        node: Json = CommentedMap({key: _inline(item) for key, item in value.items()})
    elif isinstance(value, list | tuple):
        node = CommentedSeq(map(_inline, value))
    else:
        return value
    node.fa.set_flow_style()
    return node


def _yaml(document: Json) -> str:
    yaml, text = YAML(), io.StringIO()
    yaml.width = 2**30
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.dump(document, text)
    return text.getvalue()
