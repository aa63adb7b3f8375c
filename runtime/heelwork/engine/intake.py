"""What a call asks to change, once echoes are dropped and what it may not touch is refused.

Whether a value fits is not decided here: that depends on the other answers, so it is the walk's to say.
"""

from heelwork.actions import Refuse
from heelwork.engine.call import Call
from heelwork.engine.lists import NO_ITEM, Items
from heelwork.engine.session import Consent, Rejection
from heelwork.engine.updates import Keys, Updates, merged, split
from heelwork.engine.walk import Walk
from heelwork.flow.language import Language
from heelwork.flow.model import LOCALE, Field, Flow, Rules, Widget
from heelwork.payloads import Json, Limits, check_size, finite, same, unpacked
from heelwork.values.fields import Unreadable, read_answer
from heelwork.values.reading import read_locale
from heelwork.values.wording import MASK, Wording

REFUSALS = {
    "read_only": "This is set by the system.",
    "locked": "This can no longer be changed.",
    "stale": "This was an answer to something that has changed since. Look again before you answer.",
    "not_shown": "This cannot be answered before it has been shown.",
}
TWO_VALUES = "Two different values were given. Give one."


class Rejections(list[Rejection]):
    def __init__(self, language: Language) -> None:
        self.language = language

    def add(self, path: str, code: str, message: str, **values: object) -> None:
        self.append(Rejection(path, code, self.language.say(message, **values)))


class Intake:
    def __init__(self, flow: Flow, before: Walk, call: Call, pause_id: str, limits: Limits) -> None:
        """`pause_id` is the pause that the caller has seen."""
        self.answers: dict[str, Json] = {}
        self.forgotten: list[str] = []
        self.consents: dict[str, Consent | None] = {}
        self.answers_widget = False

        self.state, self.stated = before.state, before.state.answers
        self.is_current = pause_id == before.session.pause_id
        pause = before.session.pause
        self._seen = pause if pause and self.is_current and (call.pause_id or not pause.unsent) else None
        self.has_old_indexes = before.session.has_renumbered_since(pause_id)
        self._before, self._session, self._limits = before, before.session, limits
        self._language = self.state.wording.language
        for key, value in call.updates:
            if key == LOCALE and LOCALE in flow.fields:
                self._language = flow.language(self._locale(flow.fields[LOCALE], value), self._language)
        self.rejected = Rejections(self._language)
        self.reject = self.rejected.add
        self.updates = updates = Updates(flow, self.reject)
        updates.add_all(call.updates)
        self.lists = {field.path: Items(self, field) for field in flow.lists} if flow.lists else {}

        for path in call.forget:
            self._forget(".".join(split(path)))
        for items in self.lists.values():
            items.place()
        for path in updates.pieces:
            self._update(path, self._field(path))
        for path in call.skip:
            self._skip(".".join(split(path)))
        for path, list_path in flow.another.items():
            self.lists[list_path].another(path)
        if call.action == "continue" and isinstance(before.step, Widget):
            self._pass_display(before.step)

    def refuse(self, path: str, code: str) -> None:
        self.reject(path, code, REFUSALS[code])

    def is_locked(self, path: str, field: Field) -> bool:
        ending = self._session.ending
        closed = ending is not None and ending.closed and path != LOCALE
        return closed or path in self.state.sealed or self._before.is_exhausted(field)

    def may_change(self, path: str, field: Field) -> bool:
        if field.writable and not self.is_locked(path, field):
            return True
        self.refuse(path, "locked" if field.writable else "read_only")
        return False

    def is_echo(self, path: str) -> bool:
        try:
            return self._is_known(path, self._read(path, self._field(path)))
        except Refuse:
            return False

    def _is_known(self, path: str, value: Json) -> bool:
        return same(value, self.state.values.get(path)) or same(value, self.stated.get(path))

    def _field(self, path: str) -> Field:
        return self.state.flow.fields.get(path) or self.updates.flow.fields[self.updates.shape(path)]

    def _update(self, path: str, field: Field) -> None:
        try:
            value = self._read(path, field)
        except Refuse as refusal:
            if field.writable:
                given = [value for _, value in self.updates.pieces[path]] if field.private else []
                message = self.state.masked(self._language.say(refusal.message, **refusal.values), *given)
                self.rejected.append(Rejection(path, "invalid", message))
            else:
                self.refuse(path, "read_only")
            return
        if value is None or (field.private and value == MASK):
            return
        if field.origin == "widget" and self._answers_pause(path, field, value):
            return
        # Silence for the right guess at a secret would give it away.
        is_secret = field.private and (not field.writable or self._before.is_exhausted(field))
        items = self.lists[field.owner] if field.owner else None
        is_anew = items and items.index(path) in items.replaced and field.writable
        if (self._is_known(path, value) and not is_secret and not is_anew) or not self.may_change(path, field):
            return
        if field.origin == "widget":
            self._change_consent(path, field, value)
        else:
            self.answers[path] = value

    def _answers_pause(self, path: str, field: Field, value: Json) -> bool:
        self.answers_widget, pause = True, self._seen
        if not pause or self._session.pending.consents:
            return False
        if is_shown := any(step.id == pause.step for step in field.setters):
            self.consents[pause.step] = Consent(pause.shown, {path: value})
        return is_shown

    def _change_consent(self, path: str, field: Field, value: Json) -> None:
        given = [step.id for step in field.setters if step.id in self._before.consents]
        if self.is_current and given:
            self.consents[given[-1]] = Consent(self._before.consents[given[-1]].shown, {path: value})
        else:
            self.refuse(path, "not_shown" if self.is_current else "stale")

    def _read(self, path: str, field: Field) -> Json:
        rules, pieces = self.state.rules.get(path, field.rules), self.updates.pieces[path]
        kind = rules.schema.get("type")
        if len(pieces) == 1 and not pieces[0][0] and kind != "object":
            return self._reading(path, field, rules, pieces[0][1])
        if kind == "object" or any(keys for keys, _ in pieces):
            return self._reading(path, field, rules, self._merged(path, kind, pieces))
        first, *others = (self._reading(path, field, rules, value) for _, value in pieces)
        if not all(same(first, other) for other in others):
            raise Refuse(path, TWO_VALUES)
        return first

    def _reading(self, path: str, field: Field, rules: Rules, value: Json) -> Json:
        if not finite(value):
            raise Refuse(path, "Give a finite number.")
        if path == LOCALE:
            value = self._locale(field, value)
        if value is not None and field.parse and not same(value, self.stated.get(path)):
            value = field.parse(value)
        if value is None:
            return None
        is_held = field.cases and path not in self.state.rules
        wording = Wording(self.state.flow, self.state.values, self._language)
        if not isinstance(reading := read_answer(wording, field, None if is_held else rules, value), Unreadable):
            value = reading
        if isinstance(value, (dict, list)):
            # Text may have been unpacked, or dots turned into nesting, since the call was measured.
            check_size(value, self._limits)
            if not finite(value):
                raise Refuse(path, "Give a finite number.")
        return value

    def _merged(self, path: str, kind: str | None, pieces: list[tuple[Keys, Json]]) -> Json:
        if kind not in ("object", "array") or any(len(keys) > self._limits.nesting for keys, _ in pieces):
            raise Refuse(path, "This is a single value, without parts.")
        current = None if path in self.forgotten else self.stated.get(path, self.state.in_force().get(path))
        try:
            return merged(current, [(keys, value if keys else unpacked(value)) for keys, value in pieces])
        except IndexError:
            raise Refuse(path, NO_ITEM) from None
        except ValueError:
            raise Refuse(path, TWO_VALUES) from None

    def _locale(self, field: Field, value: Json) -> Json:
        return read_locale(value, field.values or list(self.state.flow.languages))

    def _forget(self, path: str) -> None:
        flow = self.state.flow
        if path not in flow.fields and path not in flow.groups:
            if self.updates.shape(path) in self.updates.flow.groups or self.updates.field(path):
                self.reject(path, "invalid", NO_ITEM)
            else:
                self.updates.unknown(path)
        elif items := self.lists.get(path) or self.lists.get(path.rpartition(".")[0]):
            items.forget(path)
        else:
            for leaf in [leaf for leaf in flow.groups.get(path, ()) if flow.fields[leaf].writable] or [path]:
                self._forget_leaf(leaf, flow.fields.get(leaf))

    def _forget_leaf(self, path: str, field: Field | None) -> None:
        if field is None:
            self.refuse(path, "read_only")
        elif not self.may_change(path, field):
            return
        elif field.origin == "widget":
            self.consents |= {step.id: None for step in field.setters if step.id in self._before.consents}
        elif path in self.stated:
            self.forgotten.append(path)

    def _skip(self, path: str) -> None:
        field = self.state.flow.fields.get(path)
        if field is None:
            self.updates.unknown(path)
        elif not field.spec.optional or field.origin != "answer":
            self.reject(path, "invalid", "This question cannot be skipped.")
        elif path in self.updates.pieces:
            self.answers.pop(path, None)
            self.reject(path, "invalid", TWO_VALUES)
        elif self.stated.get(path, True) is not None and self.may_change(path, field):
            self.answers[path] = None

    def _pass_display(self, step: Widget) -> None:
        if (pause := self._seen) and pause.step == step.id and not step.sets:
            self.consents[step.id] = Consent(pause.shown)
