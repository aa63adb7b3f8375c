"""The field rules: which values are in force, given the answers and what the walk has produced so far.

A path's value is one of three things:
- a value: an answer, a default or a result that is in force;
- None: it is unset, and nothing that is still to come would set it;
- UNDECIDED: it is still to be asked or produced, or it is held until a condition can be decided.

An answer that the rules do not allow is flawed. It is never in force, and the turn refuses or erases it.
"""

import json
from collections.abc import Callable, Collection, Iterable
from functools import partial
from typing import NamedTuple

from heelwork.engine.session import Session
from heelwork.flow.expressions import UNDECIDED, Values
from heelwork.flow.model import LOCALE, Field, Flow, Rules
from heelwork.flow.scope import SESSION_ID, TODAY
from heelwork.payloads import Json, same
from heelwork.values.fields import Unreadable, read_stored
from heelwork.values.reading import read
from heelwork.values.wording import MASK, Wording


class Flaw(NamedTuple):
    code: str
    message: str = ""


NOT_APPLICABLE = Flaw("not_applicable", "This does not apply, given the other answers.")
RESET = Flaw("reset")

_SPELLINGS: tuple[Callable[[str], str], ...] = (repr, ascii, json.dumps, partial(json.dumps, ensure_ascii=False))


class State:
    def __init__(
        self,
        flow: Flow,
        session: Session,
        sealed: Values,
        skipped: Collection[str],
        void: dict[str, Flaw],
        no_default: Collection[str],
    ) -> None:
        self.flow, self.answers = flow, session.stated()
        self.values: dict[str, Json] = {TODAY: session.today, SESSION_ID: session.id, **sealed}
        self.rules: dict[str, Rules] = {}
        """Of the fields that apply, once all that their rules need is decided."""
        self.flaws = dict(void)
        self.sealed = set(sealed)
        self.skipped = set(skipped)
        """Asked only by steps that are skipped."""
        self.reread: frozenset[str] = frozenset()
        """Answers that are stored in another spelling than their value's."""
        self._void, self._given, self._triggers = void, session.pending.answers, session.triggers
        self._no_default = no_default
        """Their defaults break a check, so they are asked after all."""
        self._produced: dict[str, Json] = {}
        locale = flow.fields.get(LOCALE)
        so_far = flow.language(session.answers.get(LOCALE), flow.language(locale and locale.rules.default))
        self.wording = Wording(
            flow, self.values, flow.language(self.answers.get(LOCALE, locale and locale.rules.default), so_far)
        )
        self._settle(flow.order)

    def revised(self, session: Session, changed: Iterable[Field] = ()) -> "State":
        """A copy for a session in which only these fields' answers differ."""
        state = State.__new__(State)
        state.flow, state.answers, state._void = self.flow, session.stated(), self._void
        state.values, state.rules, state.flaws = self.values.copy(), self.rules.copy(), self.flaws.copy()
        state.sealed, state.skipped, state._produced = self.sealed.copy(), self.skipped.copy(), self._produced.copy()
        state.reread, state._given, state._triggers = self.reread, session.pending.answers, session.triggers
        state._no_default = self._no_default
        state.wording = Wording(self.flow, state.values, self.wording.language)
        for field in changed:
            state._settle(field.affects)
        return state

    def in_force(self) -> dict[str, Json]:
        values = self.values
        return {
            path: value for path in self.flow.fields if (value := values[path]) is not None and value is not UNDECIDED
        }

    def masked(self, text: str, *others: Json) -> str:
        """Someone else's words, without the private values or the session's id that they may quote."""
        secrets = [
            self.values[SESSION_ID],
            *others,
            *(value for path, value in self.in_force().items() if path in self.flow.private),
        ]
        for secret in secrets:
            if isinstance(secret, (dict, list)):
                secrets += secret.values() if isinstance(secret, dict) else secret
            elif secret != "" and not isinstance(secret, bool):
                for spell in _SPELLINGS:
                    text = text.replace(spell(str(secret))[1:-1], MASK)
                text = text.replace(str(secret), MASK)
        return text

    def produce(self, field: Field, value: Json) -> None:
        self._produced[field.path] = value
        self.sealed.discard(field.path)
        self._settle(field.affects)

    def close(self, field: Field) -> None:
        """No step is left that could set this field."""
        if field.path not in self._produced:
            self._produced[field.path] = None
            self._settle(field.affects)

    def withdraw(self, field: Field) -> None:
        self._produced.pop(field.path, None)
        self._settle(field.affects)

    def skip(self, field: Field) -> None:
        if field.path not in self.sealed:
            self.skipped.add(field.path)
            self._settle(field.affects)

    def judge(self, field: Field, rules: Rules, value: Json) -> tuple[Json, Flaw | None]:
        """The value's one reading under these rules, and what is wrong with it."""
        reading = read_stored(self.wording, field, rules, value)
        return (value, Flaw("invalid", reading.message)) if isinstance(reading, Unreadable) else (reading, None)

    def is_answer(self, field: Field) -> bool:
        """Whether its value, if it has one, is the caller's own."""
        is_given = field.origin == "widget" or (field.writable and field.path in self.answers)
        return is_given and field.path not in self.flaws and field.path not in self.skipped

    def broken_check(self, field: Field) -> Flaw | None:
        value, rules = self.values[field.path], self.rules.get(field.path)
        return None if value is None or value is UNDECIDED or not rules else self.failed_check(rules, self.values)

    def failed_check(self, rules: Rules, values: Values) -> Flaw | None:
        for check in rules.checks:
            if check.that.evaluate(values) is False:
                return Flaw("invalid", self.wording.say(check.message))
        return None

    def trigger(self, path: str) -> Json:
        """What `resets_with` compares: a held or hidden answer counts, and a result yet to come has not changed."""
        value, field = self.values[path], self.flow.fields[path]
        if value is not UNDECIDED and not (value is None and field.keep and path not in self.rules):
            return value
        # A choice's first answer may still be its label.
        if field.setters or (field.choosing and path not in self._triggers):
            return self._triggers.get(path)
        return None if path in self.flaws else self.answers.get(path)

    def _settle(self, fields: Iterable[Field]) -> None:
        for field in fields:
            path = field.path
            if path not in self.sealed:
                self.rules.pop(path, None)
                if path not in self._void:
                    self.flaws.pop(path, None)
                self.values[path] = self._value(field)

    def _value(self, field: Field) -> Json:
        path, values = field.path, self.values
        if path in self._void and path in self._given:
            # Its old value is about to come back, so nothing may be judged by its absence.
            self.rules[path] = self._rules(field) or field.rules
            return UNDECIDED
        answered = path in self.answers and not field.setters and path not in self._void
        if answered and field.resets_with and path not in self._given and self.is_reset(field):
            answered, self.flaws[path] = False, RESET
        applies = field.when.evaluate(values) if field.when else True
        if applies is False:
            if answered and (path in self._given or not field.keep):
                self.flaws[path] = NOT_APPLICABLE
            return None
        rules = self._rules(field) if applies is True else None
        value = self._produced.get(path) if field.setters else self.answers[path] if answered else None
        if value is not None and field.origin != "result":
            value, flaw = self.judge(field, rules or field.loose, value)
            if flaw:
                answered, value, self.flaws[path] = False, None, flaw
                if path in self._given:
                    return UNDECIDED
            elif answered and value is not self.answers[path]:
                self.reread |= {path}
        if field.owner and (values[field.owner] is None or values[field.owner] is UNDECIDED):
            return values[field.owner]
        if rules is None:
            return None if path in self.skipped else UNDECIDED
        if path in self.skipped or (value is None and not answered):
            value = self._unanswered(field, rules)
        if value is not UNDECIDED or not (rules.default_from and rules.default_from.evaluate(values) is UNDECIDED):
            self.rules[path] = rules
        return value

    def _unanswered(self, field: Field, rules: Rules) -> Json:
        if field.origin == "result" and field.path not in self._produced:
            return UNDECIDED
        if (default := self._default(field, rules)) is not None:
            return default
        if field.setters:
            return None if field.path in self._produced else UNDECIDED
        return UNDECIDED if field.askers and field.path not in self.skipped else None

    def _default(self, field: Field, rules: Rules) -> Json:
        """The first that today's rules allow."""
        if field.path in self._no_default:
            return None
        if not (rules.default_from or rules.choices):
            return rules.default
        derived = rules.default_from.evaluate(self.values) if rules.default_from else None
        if derived is UNDECIDED:
            return derived
        for default in (derived, rules.default):
            if default is not None:
                value, flaw = self.judge(field, rules, read(default, rules.schema, self.wording.language))
                if not flaw:
                    return value
        return None

    def _rules(self, field: Field) -> Rules | None:
        rules = field.rules
        for case in field.cases:
            holds = case.when.evaluate(self.values) if case.when else True
            if holds is UNDECIDED:
                return None
            if holds:
                rules = case
                break
        return None if rules.choices and rules.choices.evaluate(self.values) is UNDECIDED else rules

    def is_reset(self, field: Field) -> bool:
        old = self._triggers
        return any(path in old and not same(old[path], self.trigger(path)) for path in field.resets_with)
