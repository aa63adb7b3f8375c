"""The `from: host` values, which the model can neither give nor change."""

import dataclasses

from msgspec.structs import replace

from heelwork.engine import days
from heelwork.engine.session import Session
from heelwork.errors import CallError
from heelwork.flow.compiled import Flow
from heelwork.flow.expressions import Values
from heelwork.flow.model import Field
from heelwork.flow.paths import dig
from heelwork.payloads import Json, copied, same, unstated
from heelwork.values.fields import Unreadable, read_result
from heelwork.values.wording import Wording


def with_host(flow: Flow, session: Session, host: Values) -> Session:
    """Fixes the values that this flow declares. Those that are fixed already must be the same, and all be there.

    A host may send the same values to every flow.
    """
    for field in flow.hosted:
        path, default, facts = field.path, field.rules.default, session.facts
        value = _read(flow, session, field, host.get(path, dig(host, path.split("."))))
        if path in session.hosted:
            if not same(default if value is None else value, facts.answers.get(path, default)):
                raise CallError("forbidden", "This session was started with other values from the host.")
        elif value is not None or not field.is_required:
            answers = facts.answers if value is None else facts.answers | {path: copied(value)}
            session = replace(session, facts=replace(facts, answers=answers), hosted=(*session.hosted, path))
    return session


def _read(flow: Flow, session: Session, field: Field, value: Json) -> Json:
    if unstated(value):
        return None
    values = dict.fromkeys(flow.fields) | session.facts.answers | days.clock(session)
    rules = dataclasses.replace(field.rules, choices=None)  # The walk judges those, once they are known.
    reading = read_result(Wording(flow, values, flow.language(None)), field, rules, value)
    if isinstance(reading, Unreadable):
        raise CallError("invalid_call", f"The host's value for '{field.path}' does not fit that field.")
    return reading
