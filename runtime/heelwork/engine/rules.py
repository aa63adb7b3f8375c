"""The field rules: which values are in force, given the answers and what the walk has produced so far.

A path's value is one of three things:
- a value: an answer, a default or a result that is in force;
- None: it is unset, and nothing that is still to come would set it;
- UNDECIDED: it is still to be asked or produced, or it is held until a condition can be decided.

An answer that the rules do not allow is unfit. It is never in force: it is refused if new, and else cleared.
"""

from collections.abc import Collection, Iterable, Mapping
from types import MappingProxyType
from typing import NamedTuple

from heelwork.engine import days
from heelwork.engine.session import Refusal, Session
from heelwork.flow.compiled import Flow
from heelwork.flow.expressions import BINARY, UNDECIDED, Values
from heelwork.flow.model import DETACHED, LOCALE, Check, Field, Item, Rules
from heelwork.flow.paths import dig
from heelwork.flow.scope import NOW, SESSION_ID, TODAY
from heelwork.payloads import Json, same, unstated
from heelwork.values.fields import Unreadable, as_given, read_result, read_stored, read_value
from heelwork.values.money import minor_digits
from heelwork.values.wording import Wording

NOT_APPLICABLE = "This does not apply, given the other answers."
_UNANSWERED = object()


class Findings(NamedTuple):
    """What a walk learns too late for the steps that it has passed, and so gives to another walk."""

    skipped: frozenset[str] = frozenset()
    """Fields that only skipped steps ask for."""
    failed_checks: Mapping[str, Refusal] = MappingProxyType({})
    failed_defaults: frozenset[str] = frozenset()
    """Fields whose defaults break a check, so that they are asked after all."""


class State:
    def __init__(self, flow: Flow, session: Session, locks: Values, findings: Findings) -> None:
        self.flow, self.findings = flow, findings
        self.values: dict[str, Json] = {TODAY: session.today, SESSION_ID: session.id, **locks}
        if flow.reads_now:
            self.values |= days.clock(session)
        if session.is_binary:
            self.values[BINARY] = True
        self.rules: dict[str, Rules] = {}
        """Of the fields that apply, once all that their rules need is decided."""
        self.unfit = dict(findings.failed_checks)
        self.locked = set(locks)
        self.skipped = set(findings.skipped)
        self.reread: frozenset[str] = frozenset()
        """Answers that are stored in another spelling than their value's."""
        self._produced: dict[str, Json] = {}
        self._rows: dict[str, Json] = {}
        self._take(session)
        locale = flow.fields.get(LOCALE)
        default = locale and locale.rules.default
        earlier = session.change.before.facts.answers if session.change else self.answers
        so_far = flow.language(earlier.get(LOCALE), flow.language(default))
        self.wording = Wording(flow, self.values, flow.language(self.answers.get(LOCALE, default), so_far))
        self.settle(flow.order)

    def _take(self, session: Session) -> None:
        self.session, facts = session, session.facts
        self.answers, self.triggers = facts.by_path(facts.answers), facts.by_path(facts.triggers)
        self.given: Collection[str] = facts.by_path(dict.fromkeys(session.change.answers)) if session.change else ()
        """The answers that are new since the flow last paused."""

    def on(self, session: Session) -> "State":
        """The same values, with another session's answers."""
        state = State.__new__(State)
        state.__dict__ = self.__dict__.copy()
        state._take(session)
        return state

    def copy(self, session: Session) -> "State":
        """A state that can be changed. The fields whose answers differ in this session must be settled again."""
        state = self.on(session)
        state.values, state.rules, state.unfit = self.values.copy(), self.rules.copy(), self.unfit.copy()
        state.locked, state.skipped, state._produced = self.locked.copy(), self.skipped.copy(), self._produced.copy()
        state._rows = self._rows.copy()
        state.wording = Wording(self.flow, state.values, self.wording.language)
        return state

    def in_force(self) -> dict[str, Json]:
        values = self.values
        return {
            path: value for path in self.flow.fields if (value := values[path]) is not None and value is not UNDECIDED
        }

    def produce(self, field: Field, value: Json) -> None:
        self._produced[field.path] = value
        self.locked.discard(field.path)
        self.settle(field.affects)

    def close(self, field: Field) -> None:
        """Notes that no step is left that could set this field."""
        if field.path not in self._produced:
            self._produced[field.path] = None
            self.settle(field.affects)

    def withdraw(self, field: Field) -> None:
        if field.path in self._produced:
            del self._produced[field.path]
            self.settle(field.affects)

    def skip(self, field: Field) -> None:
        if field.path not in self.locked and not field.has_rows:
            self.skipped.add(field.path)
            self.settle(field.affects)

    def is_answer(self, field: Field) -> bool:
        """Whether the field's value, if it has one, is the caller's own."""
        is_given = field.origin == "widget" or (field.writable and field.path in self.answers)
        return is_given and field.path not in self.unfit and field.path not in self.skipped

    def broken_check(self, field: Field) -> Check | None:
        """The first check that the field's value breaks."""
        value, rules = self.values[field.path], self.rules.get(field.path)
        if value is None or value is UNDECIDED or not rules:
            return None
        return rules.broken_by(self.values | self._clock(field) if self.session.days else self.values)

    def rows(self, field: Field) -> Json:
        """What a list's items are filled from: a list, or UNDECIDED."""
        if field.path not in self._rows:
            rows = field.rows.evaluate(self.values) if field.rows else self.cell(field)
            self._rows[field.path] = rows if rows is UNDECIDED or isinstance(rows, list) else []
        return self._rows[field.path]

    def row(self, item: Item) -> Json:
        """None unless the item was filled from one."""
        holder = self.flow.fields.get(item.list_path)
        if not (holder and holder.has_rows) or f"{item.path}.{DETACHED}" in self.answers:
            return None
        return dig(self.rows(holder), self.session.facts.key(item.path).split(".")[-1:])

    def cell(self, field: Field) -> Json:
        """What the row of the field's item has under its name."""
        item = field.item
        return item and dig(self.row(item), field.path[len(item.path) + 1 :].split("."))

    def trigger(self, path: str) -> Json:
        """What `resets_with` compares: a held or hidden answer counts, and a result yet to come has not changed."""
        value, field = self.values[path], self.flow.fields[path]
        if value is not UNDECIDED and not (value is None and field.keep and path not in self.rules):
            return value
        # A choice's first answer may still be its label.
        if field.setters or field.value or (field.choosing and path not in self.triggers):
            return self.triggers.get(path)
        return None if path in self.unfit else as_given(self.answers.get(path))

    def is_reset(self, field: Field) -> bool:
        old = self.triggers
        is_changed = any(path in old and not same(old[path], self.trigger(path)) for path in field.resets_with)
        return is_changed or (bool(field.units) and self._has_new_unit(field))

    def _has_new_unit(self, field: Field) -> bool:
        """An amount is kept in minor units, so €50.00 would become ¥5,000."""
        earlier = Wording(self.flow, {path: self.triggers.get(path) for path in field.units}, self.wording.language)
        old, new = earlier.currency(field), self.wording.currency(field)
        return bool(old and new and minor_digits(old) != minor_digits(new))

    def settle(self, fields: Iterable[Field]) -> None:
        """Works out these fields' values. Each must come after those that it needs."""
        values, has_days = self.values, bool(self.session.days)
        clock = {name: values[name] for name in (TODAY, NOW) if name in values} if has_days else {}
        for field in fields:
            path = field.path
            if path not in self.locked:
                self.rules.pop(path, None)
                if self.unfit and path not in self.findings.failed_checks:
                    self.unfit.pop(path, None)
                if has_days:
                    values |= self._clock(field)
                values[path] = self._value(field)
        values |= clock

    def _clock(self, field: Field) -> dict[str, Json]:
        return days.clock(self.session, days.of_field(self.session, field, self.answers, self.values))

    def _value(self, field: Field) -> Json:
        path, values = field.path, self.values
        applies = field.when.evaluate(values) if field.when else True
        rules = self._rules(field) if applies is True else None
        value = self._stated(field, applies, rules) if path in self.answers or field.setters else _UNANSWERED
        if applies is False:
            return None
        if path in self.unfit and path in self.given:
            # Its old value is about to come back, so nothing may be judged by its absence.
            self.rules[path] = rules or field.rules
            return UNDECIDED
        if field.item and not _has_place(length := values[field.item.list_path], field.item):
            return _without_list(length)
        if rules is None:
            return None if path in self.skipped else UNDECIDED
        self.rules[path] = rules
        return self._unanswered(field, rules) if value is _UNANSWERED or path in self.skipped else value

    def _stated(self, field: Field, applies: Json, rules: Rules | None) -> Json:
        """The field's answer or result, unless the rules find it unfit."""
        path = field.path
        if field.setters:
            value = self._produced.get(path)
            if value is None or applies is False:
                return _UNANSWERED
            return value if field.origin == "result" else self._judged(field, rules, value)
        is_given = path in self.given
        if path in self.unfit:
            return _UNANSWERED
        if (field.resets_with or field.units) and not is_given and self.is_reset(field):
            self.unfit[path] = Refusal(path, "reset")
        elif applies is not False:
            return self._judged(field, rules, self.answers[path])
        elif is_given or not field.keep:
            self.unfit[path] = Refusal(path, "not_applicable", self.wording.language.say(NOT_APPLICABLE))
        return _UNANSWERED

    def _judged(self, field: Field, rules: Rules | None, value: Json) -> Json:
        if value is None or field.origin == "list":
            return value
        reading = read_stored(self.wording, field, rules, value)
        if isinstance(reading, Unreadable):
            self.unfit[field.path] = Refusal(field.path, "invalid", reading.message)
            return _UNANSWERED
        if reading is not value and not field.setters:
            self.reread |= {field.path}
        return reading

    def _unanswered(self, field: Field, rules: Rules) -> Json:
        path = field.path
        if field.value:
            return read_value(self.wording, field, field.value.evaluate(self.values))
        if field.origin == "result" and path not in self._produced:
            return UNDECIDED
        default = self._default(field, rules) if rules.default_from or rules.choices or field.item else rules.default
        if default is UNDECIDED:
            del self.rules[path]  # It is not asked while its default is still to come.
            return default
        if default is not None and path not in self.findings.failed_defaults:
            return default
        if field.setters:
            return None if path in self._produced else UNDECIDED
        return UNDECIDED if field.askers and path not in self.skipped else None

    def _default(self, field: Field, rules: Rules) -> Json:
        """The first of its row's value, `default_from` and `default` that the rules allow."""
        if field.origin == "list":
            return rules.default
        cell = self.cell(field) if field.origin == "answer" else None
        if not unstated(cell) and not isinstance(reading := read_result(self.wording, field, rules, cell), Unreadable):
            return reading
        if not (rules.default_from or rules.choices):
            return rules.default
        derived = rules.default_from.evaluate(self.values) if rules.default_from else None
        if derived is UNDECIDED:
            return derived
        for default in (derived, rules.default):
            if default is not None:
                reading = read_result(self.wording, field, rules, default)
                if not isinstance(reading, Unreadable):
                    return reading
        return None

    def _rules(self, field: Field) -> Rules | None:
        rules = field.rules
        if field.has_rows:
            self._rows.pop(field.path, None)
            return None if self.rows(field) is UNDECIDED else rules
        for case in field.cases:
            holds = case.when.evaluate(self.values) if case.when else True
            if holds is UNDECIDED:
                return None
            if holds:
                rules = case
                break
        return None if rules.choices and rules.choices.evaluate(self.values) is UNDECIDED else rules


def _has_place(length: Json, item: Item) -> bool:
    return type(length) is int and item.place < length


def _without_list(length: Json) -> Json:
    """The value of an item's field while its list has no place for it."""
    return UNDECIDED if length is UNDECIDED else None
