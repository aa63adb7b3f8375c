"""Bookable 0.1.0 as rules: what a record MUST do gives errors, and what it SHOULD do gives warnings."""

from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from babel.numbers import is_currency

from heelwork.flow.document import place_of
from heelwork.flow.faults import Fault, FlowError
from heelwork.payloads import Json
from heelwork.standards.bookable.honesty import why_not_quoted
from heelwork.standards.bookable.presentation import placeholders
from heelwork.standards.bookable.record import Keys, RecordFile, day_of, plain, read_record

MAX_PLACEHOLDERS = 200
MUST, SHOULD, MAY = "must", "should", "may"


class Kind(NamedTuple):
    name: str
    holds: Callable[[Json], bool]


class Finding(NamedTuple):
    level: str
    keys: Keys
    message: str


def _one_of(*names: str) -> Kind:
    return Kind(f"one of {', '.join(names)}", lambda value: value in names)


def _between(least: float, most: float, value: Json) -> bool:
    return type(value) in (int, float) and least <= value <= most


def _is_point(value: Json) -> bool:
    return LIST.holds(value) and len(value) == 2 and _between(-90, 90, value[0]) and _between(-180, 180, value[1])


OBJECT = Kind("an object", lambda value: isinstance(value, dict))
LIST = Kind("a list", lambda value: isinstance(value, list))
FEW = Kind("a list, of at most 100", lambda value: LIST.holds(value) and len(value) <= 100)
TEXT = Kind("text", lambda value: isinstance(value, str) and plain(value) != "")
NAME = Kind("text of at most 200 characters", lambda value: TEXT.holds(value) and len(value) <= 200)
TEXTS = Kind("text, or a list of texts", lambda value: all(map(TEXT.holds, value if LIST.holds(value) else [value])))
SHARE = Kind("a number from 0 to 1", lambda value: _between(0, 1, value))
AMOUNT = Kind("a number, 0 or more", lambda value: _between(0, 1e12, value))
COUNT = Kind("a whole number from 0 to 10000", lambda value: _between(0, 10_000, value) and value == int(value))
NIGHTS = Kind("a whole number from 1 to 10000", lambda value: COUNT.holds(value) and value > 0)
MOMENT = Kind("an ISO 8601 date, such as 2026-03-14", lambda value: day_of(value) is not None)
POINT = Kind("[latitude, longitude], in degrees", _is_point)
CURRENCY = Kind("a currency code, such as EUR", is_currency)
VERIFICATION = _one_of("unverified", "machine_verified", "human_verified", "authority_verified")
SOURCE = _one_of("third_party", "human_observation", "self_report", "curator_certification", "derived")

# Each place: whether it has to be there, and what it must be if it is. A unit may have evidence and fit of its own.
_INHERITED = {
    "evidence.*": (MUST, OBJECT),
    "evidence.*.claim": (MUST, TEXT),
    "evidence.*.confidence": (MUST, SHARE),
    "evidence.*.convergence": (MUST, _one_of("strong", "moderate", "weak", "conflicting")),
    "evidence.*.lastVerified": (SHOULD, MOMENT),
    "evidence.*.sources": (MAY, LIST),
    "evidence.*.sources[]": (MUST, OBJECT),
    "evidence.*.sources[].type": (MUST, TEXT),
    "evidence.*.sources[].sourceRef": (MUST, TEXTS),
    "evidence.*.sources[].method": (MUST, TEXT),
    "evidence.*.sources[].capturedAt": (MUST, MOMENT),
    "evidence.*.sources[].capturedBy": (SHOULD, TEXT),
    "evidence.*.sources[].verification": (MUST, OBJECT),
    "evidence.*.sources[].verification.status": (MUST, VERIFICATION),
    "evidence.*.sources[].verification.verifiedBy": (MAY, TEXT),
    "evidence.*.sources[].verification.verifiedAt": (MAY, MOMENT),
    "fit.strong": (SHOULD, LIST),
    "fit.strong[]": (MUST, OBJECT),
    "fit.strong[].intent": (MUST, NAME),
    "fit.strong[].confidence": (MUST, SHARE),
    "fit.strong[].signals": (MAY, TEXTS),
    "fit.weak": (SHOULD, LIST),
    "fit.weak[]": (MUST, OBJECT),
    "fit.weak[].intent": (MUST, NAME),
    "fit.weak[].reason": (MUST, TEXT),
    "credentials": (MAY, LIST),
    "credentials[]": (MUST, OBJECT),
}
_RULES = {
    "schemaVersion": (MUST, TEXT),
    "type": (MUST, TEXT),
    "extends": (MAY, TEXT),
    "identity": (MUST, OBJECT),
    "identity.name": (MUST, NAME),
    "identity.location": (MUST, OBJECT),
    "identity.location.address": (MUST, TEXT),
    "identity.location.coordinates": (MUST, POINT),
    "identity.domain": (SHOULD, TEXT),
    "identity.did": (MAY, TEXT),
    "evidence": (MUST, OBJECT),
    "fit": (MUST, OBJECT),
    **_INHERITED,
    "actions": (MUST, OBJECT),
    "actions.endpoint": (MUST, TEXT),
    "actions.protocol": (MUST, TEXT),
    "actions.capabilities": (MAY, LIST),
    "actions.capabilities[]": (MUST, TEXT),
    "actions.authentication": (MAY, OBJECT),
    "actions.constraints": (MAY, OBJECT),
    "actions.constraints.maxNights": (MAY, NIGHTS),
    "actions.constraints.maxLeadTimeDays": (MAY, COUNT),
    "actions.constraints.minLeadTimeHours": (MAY, COUNT),
    "presentation": (SHOULD, OBJECT),
    "presentation.components": (MAY, OBJECT),
    "presentation.components.*": (MUST, OBJECT),
    "presentation.components.*.type": (MUST, TEXT),
    "presentation.components.*.template": (MAY, OBJECT),
    "presentation.layouts": (MAY, OBJECT),
    "presentation.layouts.*": (MUST, LIST),
    "presentation.layouts.*[]": (MUST, TEXT),
    "answers": (SHOULD, FEW),
    "answers[]": (MUST, OBJECT),
    "answers[].question": (MUST, TEXT),
    "answers[].answer": (MUST, TEXT),
    "answers[].confidence": (MUST, SHARE),
    "answers[].lastVerified": (MAY, MOMENT),
    "answers[].basedOn": (MAY, LIST),
    "answers[].basedOn[]": (MUST, TEXT),
    "answers[].citations": (MAY, LIST),
    "answers[].citations[]": (MUST, OBJECT),
    "answers[].citations[].venuePath": (MAY, TEXT),
    "meta.lastUpdated": (MAY, MOMENT),
    "units": (MAY, LIST),
    "units[]": (MUST, OBJECT),
    "units[].id": (MUST, NAME),
    "units[].type": (MUST, TEXT),
    "units[].name": (MUST, NAME),
    "units[].evidence": (MAY, OBJECT),
    "units[].fit": (MAY, OBJECT),
    **{f"units[].{pattern}": rule for pattern, rule in _INHERITED.items()},
    "units[].fit.strong": (MAY, LIST),
    "units[].fit.weak": (MAY, LIST),
    "units[].attributes.covers": (MAY, COUNT),
    "units[].attributes.maxOccupancy.*": (MAY, COUNT),
    "units[].pricing": (MAY, OBJECT),
    "units[].pricing.from": (MAY, OBJECT),
    "units[].pricing.from.amount": (MUST, AMOUNT),
    "units[].pricing.from.currency": (MUST, CURRENCY),
    "units[].pricing.from.per": (MAY, TEXT),
}
# What a text should be, beyond being text.
_ADVICE = {
    "identity.did": Kind("a did:web identifier", lambda did: did.startswith("did:web:")),
    "actions.endpoint": Kind("an https address", lambda url: url.lower().startswith("https://")),
    "actions.protocol": Kind("JSON-RPC", lambda name: "jsonrpc" in name.lower().replace("-", "")),
    "presentation.components.*.type": _one_of(
        "card", "carousel", "form", "map", "image-grid", "pricing-table", "calendar"
    ),
    **dict.fromkeys(
        ("evidence.*.sources[].type", "units[].evidence.*.sources[].type"),
        Kind(f"{SOURCE.name}, or namespaced with ':'", lambda name: ":" in name or SOURCE.holds(name)),
    ),
}


def load_record(file: Path) -> RecordFile:
    """A record that has no errors. Raises FlowError."""
    record = read_record(file)
    if errors := [_located(record, finding) for finding in _findings(record) if finding.level == MUST]:
        raise FlowError(errors)
    return record


def check_record(file: Path) -> tuple[list[Fault], list[Fault]]:
    """The errors and the warnings. Raises FlowError for a file that holds no record."""
    record = read_record(file)
    findings = _findings(record)
    if all(finding.level != MUST for finding in findings):
        findings += [
            Finding(SHOULD, keys, f"is never quoted: {why}")
            for keys, answer in record.find("answers[]")
            if (why := why_not_quoted(record, answer))
        ]
    faults = sorted((_located(record, finding), finding.level) for finding in findings)
    return [fault for fault, level in faults if level == MUST], [fault for fault, level in faults if level != MUST]


def _findings(record: RecordFile) -> list[Finding]:
    return [*_shapes(record), *_references(record), *_templates(record)]


def _shapes(record: RecordFile) -> Iterator[Finding]:
    for pattern, (level, kind) in _RULES.items():
        for keys, value in record.find(pattern):
            if value is None and level != MAY:
                yield Finding(level, keys, f"is missing: it {level} be {kind.name}")
            elif value is not None and not kind.holds(value):
                yield Finding(MUST, keys, f"must be {kind.name}")
    for pattern, kind in _ADVICE.items():
        for keys, text in _texts(record, pattern):
            if not kind.holds(text):
                yield Finding(SHOULD, keys, f"should be {kind.name}")


def _references(record: RecordFile) -> Iterator[Finding]:
    for keys, path in _texts(record, "answers[].basedOn[]", "answers[].citations[].venuePath"):
        if record.at(path) is None:
            yield Finding(MUST, keys, f"leads nowhere: the record has no {_short(path)}")
    components: Collection[Json] = {keys[-1] for keys, _ in record.find("presentation.components.*")}
    for keys, name in _texts(record, "presentation.layouts.*[]"):
        if name not in components:
            yield Finding(MUST, keys, f"leads nowhere: there is no component {_short(name)}")
    first: dict[str, Keys] = {}
    for keys, id in _texts(record, "units[].id"):
        if first.setdefault(id, keys) != keys:
            yield Finding(MUST, keys, f"is also the id of units[{first[id][1]}]: rename one")


def _templates(record: RecordFile) -> Iterator[Finding]:
    templates = record.find("presentation.components.*.template")
    used = [(keys, path) for keys, template in templates for path in placeholders(template)]
    if len(used) > MAX_PLACEHOLDERS:
        yield Finding(MUST, ("presentation",), f"has {len(used)} placeholders: use at most {MAX_PLACEHOLDERS}")
        return
    for keys, path in used:
        if not path.startswith("unit.") and record.at(path) is None:
            yield Finding(SHOULD, keys, f"names {_short(path)}, which the record lacks: that text is left out")


def _texts(record: RecordFile, *patterns: str) -> list[tuple[Keys, str]]:
    return [(keys, value) for pattern in patterns for keys, value in record.find(pattern) if TEXT.holds(value)]


def _short(text: str) -> str:
    return repr(plain(text)[:80])


def _located(record: RecordFile, finding: Finding) -> Fault:
    path = "".join(f"[{key}]" if isinstance(key, int) else f".{plain(key)[:80]}" for key in finding.keys)
    return Fault(place_of(record.source, record.block, *finding.keys), f"{record.block}{path} {finding.message}")
