"""What a call asks to change, once echoes are dropped and what it may not touch is refused.

Whether a value fits is not decided here: that depends on the other answers, so it is the walk's to say.
"""

from heelwork.actions import Refuse
from heelwork.engine.call import Call, Limits, check_size, finite, unpacked
from heelwork.engine.session import Consent, Rejection
from heelwork.engine.updates import Keys, Updates, merged, split
from heelwork.engine.values import read, read_locale
from heelwork.engine.walk import Walk
from heelwork.engine.wording import MASK
from heelwork.flow.model import LOCALE, Field, Flow, Widget
from heelwork.paths import Json, same

READ_ONLY = "This is set by the system."
LOCKED = "This can no longer be changed."
STALE = "This was an answer to something that has changed since. Look again before you answer."
NOT_SHOWN = "This cannot be answered before it has been shown."
TWO_VALUES = "Two different values were given. Give one."
NO_ITEM = "There is no such item. Items are numbered from 0, without gaps."
TOO_MANY = "Give at most {rule}."


class Intake:
    def __init__(self, flow: Flow, before: Walk, call: Call, pause_id: str, limits: Limits) -> None:
        """`pause_id` is the pause that the caller has seen."""
        self.answers: dict[str, Json] = {}
        self.forgotten: list[str] = []
        self.consents: dict[str, Consent | None] = {}
        self.removed: dict[str, list[int]] = {}
        self.rejected: list[Rejection] = []

        self._before, self._session, self._limits = before, before.session, limits
        self._values, self._stated = before.state.values, before.state.answers
        self._is_current = pause_id == self._session.pause_id
        self._language = before.state.wording.language
        self._updates = updates = Updates(flow, self._reject)
        for key, value in call.updates:
            if key == LOCALE and LOCALE in flow.fields:
                self._language = flow.language(self._locale(flow.fields[LOCALE], value), self._language)
        updates.add_all(call.updates)
        self.answers_widget = any(
            (field := updates.field(path)) and field.origin == "widget" for path in updates.pieces
        )
        for path in call.forget:
            self._forget(".".join(split(path)))
        for field in flow.lists:
            self._extend(field)
        for path, pieces in updates.pieces.items():
            if field := before.flow.fields.get(path) or updates.field(path):
                self._update(path, field, pieces)
        for path in call.skip:
            self._skip(".".join(split(path)))
        for path, list_path in flow.another.items():
            self._another(path, flow.fields[list_path])
        if call.action == "continue":
            self._pass_display()

    def _reject(self, path: str, code: str, message: str, **values: object) -> None:
        self.rejected.append(Rejection(path, code, self._language.say(message, **values)))

    def _is_locked(self, path: str, field: Field) -> bool:
        ending, sealed = self._session.ending, self._before.state.sealed
        closed = ending is not None and ending.closed and path != LOCALE
        return closed or path in sealed or self._before.is_exhausted(field)

    def _may_change(self, path: str, field: Field) -> bool:
        if not field.writable:
            self._reject(path, "read_only", READ_ONLY)
        elif self._is_locked(path, field):
            self._reject(path, "locked", LOCKED)
        else:
            return True
        return False

    def _update(self, path: str, field: Field, pieces: list[tuple[Keys, Json]]) -> None:
        try:
            value = self._read(path, field, pieces)
        except Refuse as refusal:
            code = "invalid" if field.writable else "read_only"
            self._reject(path, code, refusal.message if field.writable else READ_ONLY, **refusal.values)
            return
        if value is None or (field.private and value == MASK):
            return
        pause = self._session.pause
        shown = next((step for step in field.setters if pause and step.id == pause.step), None)
        if isinstance(shown, Widget) and pause and self._is_current and not self._session.pending.consents:
            self.consents[shown.id] = Consent(pause.shown, {path: value})
            return
        is_echo = same(value, self._values.get(path)) or same(value, self._stated.get(path))
        # Silence for the right guess at a secret would give it away.
        is_secret = field.private and (not field.writable or self._before.is_exhausted(field))
        if (is_echo and not is_secret) or not self._may_change(path, field):
            return
        if field.origin == "widget":
            self._change_consent(path, field, value)
        else:
            self.answers[path] = value

    def _change_consent(self, path: str, field: Field, value: Json) -> None:
        given = [step.id for step in field.setters if step.id in self._before.consents]
        if not self._is_current:
            self._reject(path, "stale", STALE)
        elif given:
            self.consents[given[-1]] = Consent(self._before.consents[given[-1]].shown, {path: value})
        else:
            self._reject(path, "not_shown", NOT_SHOWN)

    def _read(self, path: str, field: Field, pieces: list[tuple[Keys, Json]]) -> Json:
        state = self._before.state
        rules = state.rules.get(path, field.rules)
        if path == LOCALE:
            pieces = [(keys, self._locale(field, value)) for keys, value in pieces]
        if rules.schema.get("type") == "object" or any(keys for keys, _ in pieces):
            pieces = [((), self._merged(path, rules.schema.get("type"), pieces))]
        readings = []
        for _, value in pieces:
            if not finite(value):
                raise Refuse(path, "Give a finite number.")
            if value is not None and field.parse and not same(value, self._stated.get(path)):
                value = field.parse(value)
            plain = not rules.choices and ("enum" not in rules.schema or rules.validator.is_valid(value))
            options = None if plain and "items" not in rules.schema else state.wording.options(field, rules)
            readings.append(value if value is None else read(value, rules.schema, self._language, options))
        if not all(same(value, readings[0]) for value in readings[1:]):
            raise Refuse(path, TWO_VALUES)
        if isinstance(readings[0], dict | list):
            # Text may have been unpacked, or dots turned into nesting, since the call was measured.
            check_size(readings[0], self._limits)
            if not finite(readings[0]):
                raise Refuse(path, "Give a finite number.")
        return readings[0]

    def _merged(self, path: str, kind: str | None, pieces: list[tuple[Keys, Json]]) -> Json:
        if kind not in ("object", "array") or any(len(keys) > self._limits.nesting for keys, _ in pieces):
            raise Refuse(path, "This is a single value, without parts.")
        current = None if path in self.forgotten else self._stated.get(path, self._before.state.in_force().get(path))
        try:
            return merged(current, [(keys, value if keys else unpacked(value)) for keys, value in pieces])
        except IndexError:
            raise Refuse(path, NO_ITEM) from None
        except ValueError:
            raise Refuse(path, TWO_VALUES) from None

    def _locale(self, field: Field, value: Json) -> Json:
        return read_locale(value, field.values or list(self._before.flow.languages))

    def _forget(self, path: str) -> None:
        flow = self._before.flow
        list_path, _, index = path.rpartition(".")
        if path not in flow.fields and path not in flow.groups:
            if self._updates.shape(path) in self._updates.flow.groups or self._updates.field(path):
                self._reject(path, "invalid", NO_ITEM)
            else:
                self._updates.unknown(path)
        elif list_path in flow.fields:
            self._remove(flow.fields[list_path], [int(index)], path)
        elif path in flow.groups and path in flow.fields:
            self._remove(flow.fields[path], list(range(self.length(flow.fields[path]))), path)
            self.forgotten += [another for another, of in flow.another.items() if of == path and path in self.removed]
        else:
            for leaf in [leaf for leaf in flow.groups.get(path, ()) if flow.fields[leaf].writable] or [path]:
                self._forget_leaf(leaf, flow.fields.get(leaf))

    def _forget_leaf(self, path: str, field: Field | None) -> None:
        if field is None:
            self._reject(path, "read_only", READ_ONLY)
        elif not self._may_change(path, field):
            return
        elif field.origin == "widget":
            self.consents |= {step.id: None for step in field.setters if step.id in self._before.consents}
        elif path in self._stated:
            self.forgotten.append(path)

    def _skip(self, path: str) -> None:
        field = self._before.flow.fields.get(path)
        if field is None:
            self._updates.unknown(path)
        elif not field.spec.optional or field.origin != "answer":
            self._reject(path, "invalid", "This question cannot be skipped.")
        elif path in self._updates.pieces:
            self.answers.pop(path, None)
            self._reject(path, "invalid", TWO_VALUES)
        elif self._stated.get(path, True) is not None and self._may_change(path, field):
            self.answers[path] = None

    def length(self, field: Field) -> int:
        return int(max(self._stated.get(field.path) or 0, field.rules.default))

    def _remove(self, field: Field, indexes: list[int], path: str) -> None:
        # The items after it move up, so a lock on any of them holds this one in place.
        later = tuple(f"{field.path}.{index}." for index in range(min(indexes, default=0), self.length(field)))
        if self._is_locked(field.path, field) or any(each.startswith(later) for each in self._before.state.sealed):
            self._reject(path, "locked", LOCKED)
        else:
            self.removed[field.path] = sorted({*self.removed.get(field.path, []), *indexes})

    def _extend(self, field: Field) -> None:
        """Lengthens a list by the items that this call begins, and drops the updates that fit no item."""
        pieces, length = self._updates.pieces, self.length(field)
        items: dict[int, list[str]] = {}
        for path in pieces:
            if path.startswith(f"{field.path}."):
                items.setdefault(int(path[len(field.path) + 1 :].partition(".")[0]), []).append(path)
        if field.path in self._updates.emptied and length > field.rules.default:
            self._reject(field.path, "invalid", "To remove an item, forget it by its path.")
        reach = length
        while any((leaf := self._updates.field(path)) and leaf.writable for path in items.get(reach, ())):
            reach += 1
        refused = [path for index, paths in items.items() if index >= reach for path in paths]
        if reach - len(self.removed.get(field.path, ())) > (most := field.rules.schema["maximum"]):
            self._reject(field.path, "invalid", TOO_MANY, rule=most)
            refused = [path for paths in items.values() for path in paths]
        elif reach > length and not self._may_change(field.path, field):
            refused = [path for index, paths in items.items() if index >= length for path in paths]
        else:
            self.answers |= {field.path: reach} if reach > length else {}
            for path in refused:
                self._reject(path, "invalid", NO_ITEM)
        for path in refused:
            del pieces[path]

    def _another(self, path: str, field: Field) -> None:
        """A yes is used up by opening an item, unless one is open. A no closes one that was opened and left empty."""
        wanted, length = self.answers.get(path), self.length(field)
        last = f"{field.path}.{length - 1}."
        is_open = length > 0 and not any(each.startswith(last) for each in (*self._stated, *self.answers))
        if wanted is True:
            del self.answers[path]
            self.forgotten.append(path)
            if is_open or field.path in self.answers or not self._may_change(field.path, field):
                return
            if length - len(self.removed.get(field.path, ())) >= field.rules.schema["maximum"]:
                self.forgotten.pop()
                self._reject(path, "invalid", TOO_MANY, rule=field.rules.schema["maximum"])
            else:
                self.answers[field.path] = length + 1
        elif wanted is False and is_open and length > field.rules.default and field.path not in self.answers:
            self._remove(field, [length - 1], path)

    def _pass_display(self) -> None:
        pause = self._session.pause
        step = self._before.flow.step.get(pause.step) if pause else None
        if pause and isinstance(step, Widget) and not step.sets and self._is_current:
            self.consents[step.id] = Consent(pause.shown)
