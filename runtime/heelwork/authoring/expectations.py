"""Compares what a turn expects with what happened."""

import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from heelwork.authoring.conversation import Talk
from heelwork.authoring.script import TurnSpec
from heelwork.authoring.transcript import Exchange, one_line, questions, standing
from heelwork.engine.input.updates import split
from heelwork.flow.language import Language
from heelwork.flow.paths import dig, without_item
from heelwork.payloads import Json, Reply, same
from heelwork.values.context import Context
from heelwork.values.reading import read

_ENGLISH = Context(Language("en", {}))
_KINDS = {bool: "boolean", str: "string"}


class Mismatch(NamedTuple):
    keys: tuple[str, ...]
    """Where in the turn the expectation is."""
    expected: str
    actual: str


def mismatches(turn: TurnSpec, exchange: Exchange, talk: Talk) -> Iterator[Mismatch]:
    reply = exchange.reply
    yield from _where_it_stands(turn, reply)
    yield from _what_was_refused(turn, exchange)
    yield from _what_ran(turn, exchange)
    yield from _what_it_says(turn, reply)
    offered = {each["field"]: each["fieldSchema"].get("values") for each in questions(reply)}
    for field, values in (turn.offers or {}).items():
        if not _same_items(values, offered.get(field)):
            yield Mismatch(("offers", field), one_line(values), one_line(offered.get(field)))
    yield from _subset(("data",), turn.data or {}, reply.get("data"))
    yield from _subset(("result",), turn.result or {}, reply.get("result"))
    if turn.state:
        yield from _subset(("state",), turn.state, talk.state)
    if turn.inbox is not None:
        yield from _subset(("inbox",), turn.inbox, talk.inbox_item)


def _where_it_stands(turn: TurnSpec, reply: Reply) -> Iterator[Mismatch]:
    stands = standing(reply)
    ((kind, value),) = stands.items()
    actual = f"{kind} {one_line(value)}" + (f": {reply['error']}" if kind == "error" else "")
    if kind == "error" and turn.error is None:
        yield Mismatch((), "no error", actual)
        return
    met = {
        "asks": sorted(turn.asks or ()) == sorted(stands.get("asks", ())),
        "shows": kind == "shows" and turn.shows in (value, reply["tool"]),
        "waits": kind == "waits" and turn.waits in (value, without_item(value)),
        "ends": turn.ends == stands.get("ends"),
        "error": turn.error == stands.get("error"),
    }
    for key, is_met in met.items():
        if (expected := getattr(turn, key)) is not None and not is_met:
            yield Mismatch((key,), f"{key} {one_line(expected)}", actual)


def _what_was_refused(turn: TurnSpec, exchange: Exchange) -> Iterator[Mismatch]:
    seen = exchange.seen()
    rejected, cleared = seen.get("rejected", {}), seen.get("cleared", [])
    reasons = "".join(f"\n{each['field']}: {each['message']}" for each in exchange.reply.get("rejected", ()))
    if turn.rejected is None and "unknown_field" in rejected.values():
        yield Mismatch((turn.verb,), "only fields that the flow has", one_line(rejected) + reasons)
    if turn.rejected is not None and turn.rejected != rejected:
        yield Mismatch(("rejected",), one_line(turn.rejected), one_line(rejected) + reasons)
    if turn.cleared is not None and sorted(turn.cleared) != sorted(cleared):
        yield Mismatch(("cleared",), one_line(turn.cleared), one_line(cleared))


def _what_ran(turn: TurnSpec, exchange: Exchange) -> Iterator[Mismatch]:
    ran = [run.step if run.step in (turn.ran or ()) else without_item(run.step) for run in exchange.ran]
    if turn.ran is not None and sorted(turn.ran) != sorted(ran):
        yield Mismatch(("ran",), one_line(turn.ran), one_line(ran))
    if turn.events is not None and exchange.events not in (None, tuple(turn.events)):
        yield Mismatch(("events",), one_line(turn.events), one_line(exchange.events))
    for step, inputs in (turn.inputs or {}).items():
        if runs := [run for run in exchange.ran if step in (run.step, without_item(run.step))]:
            yield from _subset(("inputs", step), inputs, runs[-1].inputs)
        else:
            yield Mismatch(("inputs", step), f"{step} runs", f"ran {one_line(ran)}")


def _what_it_says(turn: TurnSpec, reply: Reply) -> Iterator[Mismatch]:
    lines = [*map(reply.get, ("notice", "text", "error")), *(each["message"] for each in reply.get("rejected", ()))]
    for question in questions(reply):
        lines += [question.get("question"), question.get("context"), *question.get("suggestions", ())]
    text = "\n".join(dict.fromkeys(filter(None, lines)))
    if unsaid := [fragment for fragment in turn.says or () if _plain(fragment) not in _plain(text)]:
        yield Mismatch(("says",), ", ".join(map(one_line, unsaid)), text or "nothing")
    # The ids are random, and would now and then hold a short fragment.
    everything = one_line({key: value for key, value in reply.items() if key not in ("sessionId", "pauseId")})
    for fragment in turn.never_says or ():
        if _plain(fragment) in _plain(f"{text} {everything}"):
            yield Mismatch(("never_says",), f"no {one_line(fragment)}", everything)


def _plain(text: str) -> str:
    """Nobody types the no-break spaces that are in a formatted amount, or sees how an accent is encoded."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def _subset(keys: tuple[str, ...], expected: dict[str, Json], actual: Json) -> Iterator[Mismatch]:
    if expected and actual is None:
        yield Mismatch(keys, one_line(expected), f"no {keys[0]}")
        return
    for path, value in expected.items():
        if not _fits(value, found := _at(actual, path)):
            yield Mismatch((*keys, path), one_line(value), "unset" if found is None else one_line(found))


def _at(tree: Json, path: str) -> Json:
    return tree[path] if isinstance(tree, dict) and path in tree else dig(tree, split(path))


def _fits(expected: Json, actual: Json) -> bool:
    if isinstance(expected, dict):
        is_object = isinstance(actual, dict) or (actual is None and bool(expected))
        return is_object and all(_fits(value, _at(actual, path)) for path, value in expected.items())
    if isinstance(expected, list):
        return isinstance(actual, list) and len(expected) == len(actual) and all(map(_fits, expected, actual))
    # An unquoted postcode is a number to YAML, and an unquoted yes is text.
    return same(expected, actual) or same(read(expected, {"type": _KINDS.get(type(actual))}, _ENGLISH), actual)


def _same_items(expected: list[Json], actual: Json) -> bool:
    if actual is None or len(expected) != len(actual):
        return False
    return all(any(_fits(value, item) for value in expected) for item in actual)
