"""Reads a call as an edit: echoes are dropped, and what it may not touch is refused.

Whether a value fits is not decided here: that depends on the other answers, so it is the walk's to say.
"""

from collections.abc import Callable
from copy import deepcopy

from msgspec.structs import replace

from heelwork.actions import Refuse
from heelwork.engine import days
from heelwork.engine.call import Call
from heelwork.engine.facts import Consent
from heelwork.engine.input.edit import NO_ITEM, Edit
from heelwork.engine.input.lists import ListEdit
from heelwork.engine.input.updates import Keys, Updates, merged, split
from heelwork.engine.walk import Walk
from heelwork.flow.authored import MASK, safe_refusal
from heelwork.flow.compiled import Flow
from heelwork.flow.language import Language
from heelwork.flow.model import LOCALE, Field, Step
from heelwork.flow.step_kinds import Widget
from heelwork.payloads import Json, Limits, check_size, finite, same, unpacked
from heelwork.values.fields import Unreadable, as_given, read_answer, read_in_any_case, unread
from heelwork.values.reading import read_locale
from heelwork.values.wording import Wording

TWO_VALUES = "Two different values were given. Give one."


def read_edit(flow: Flow, before: Walk, call: Call, pause_id: str, limits: Limits) -> Edit:
    """`pause_id` is the pause that the caller has seen."""
    edit = Edit(before, _language(flow, before, call))
    _Intake(flow, edit, call, pause_id, limits).read()
    return edit


def _language(flow: Flow, before: Walk, call: Call) -> Language:
    """A call that changes the language is read, and refused, in the new one."""
    language = before.state.wording.language
    for key, value in call.updates:
        if key == LOCALE and LOCALE in flow.fields:
            language = flow.language(_locale(flow, value), language)
    return language


def _locale(flow: Flow, value: Json) -> Json:
    return read_locale(value, flow.fields[LOCALE].values or list(flow.languages))


class _Intake:
    def __init__(self, flow: Flow, edit: Edit, call: Call, pause_id: str, limits: Limits) -> None:
        self.flow, self.edit, self.call, self.pause_id, self.limits = flow, edit, call, pause_id, limits
        self.before, self.state, self.session = edit.before, edit.before.state, edit.before.session
        self.is_current = pause_id == self.session.pause_id
        pause = self.session.pause
        self.seen = pause if pause and self.is_current and (call.pause_id or not pause.is_unseen) else None
        values = self.state.values | days.clock(self.session) if self.session.days else self.state.values
        self.wording = Wording(self.state.flow, values, edit.language)
        self.updates = Updates(flow, edit.refuse)
        self.lists: dict[str, ListEdit] = {}

    def read(self) -> None:
        self.updates.add_all(self.call.updates)
        self.edit.named += [*self.updates.pieces, *self.updates.sizes, *self.call.skip]
        for field in self.state.flow.lists:
            self._open_list(field.path)
        for path in self.call.forget:
            self._forget(".".join(self.updates.current(split(path))))
        for field in self.flow.lists:
            if not field.owner:
                self._place_items(self.lists[field.path])
        for path in self.updates.pieces:
            self._update(path, self._field(path))
        for path in self.call.skip:
            self._skip(".".join(self.updates.current(split(path))))
        for items in self.lists.values():
            items.another()
        step = self.before.step
        if self.call.action == "continue" and isinstance(step, Widget) and not step.sets:
            self._answer_pause(step, {})

    def _open_list(self, path: str, *, is_new: bool = False) -> ListEdit:
        has_old_indexes = self.session.has_renumbered_since(self.pause_id)
        self.lists[path] = ListEdit(self.edit, path, self.updates, self._is_echo, has_old_indexes, is_new)
        return self.lists[path]

    def _place_items(self, items: ListEdit) -> None:
        """A list comes before those within its items. These begin anew in an item that is added or replaced."""
        items.place()
        for path, is_new in items.inner_lists():
            self._place_items(self._open_list(path, is_new=True) if is_new else self.lists[path])

    def _field(self, path: str) -> Field:
        return self.state.flow.fields.get(path) or self.flow.fields[self.updates.shape(path)]

    def _is_echo(self, path: str) -> bool:
        try:
            return self._is_known(path, self._read(path, self._field(path)))
        except Refuse:
            return False

    def _is_known(self, path: str, value: Json) -> bool:
        return same(value, self.state.values.get(path)) or same(value, self.state.answers.get(path))

    def _update(self, path: str, field: Field) -> None:
        edit = self.edit
        try:
            value = self._read(path, field)
        except Refuse as refusal:
            if field.writable:
                edit.refuse(path, "invalid", refusal.message, **refusal.values)
            else:
                edit.refuse(path, "read_only")
            return
        if value is None or (field.private and value == MASK):
            return
        if field.origin == "widget":
            self._answer_widget(path, field, value)
        elif self._is_news(path, field, value) and edit.may_change(path, field):
            edit.answers[path] = value

    def _is_news(self, path: str, field: Field, value: Json) -> bool:
        if not self._is_known(path, value):
            return True
        if not field.writable or self.edit.is_locked(path, field):
            # Silence for the right guess at a secret would give it away.
            return field.private and (not field.writable or self.before.is_exhausted(field))
        if path in self.state.answers or (self.session.ending and self.call.action == "continue"):
            return any(items.replaces(path) for items in self.lists.values())
        # A value that equals a default is an answer, unless the caller only repeats a default that it was shown.
        return not same(value, self.session.shown_defaults.get(self.session.facts.key(path)))

    def _answer_widget(self, path: str, field: Field, value: Json) -> None:
        self.edit.names_widget = True
        values = {self.session.facts.key(path): value}
        is_answered = self.session.change and self.session.change.consents
        if not is_answered and any(self._answer_pause(step, values) for step in field.setters):
            return
        if self._is_known(path, value) or not self.edit.may_change(path, field):
            return
        given = [key for key in map(self.before.key, field.setters) if key in self.before.consents]
        if self.is_current and given:
            self.edit.consents[given[-1]] = replace(self.before.consents[given[-1]], values=values)
        else:
            self.edit.refuse(path, "not_shown" if self.is_current else "stale")

    def _answer_pause(self, step: Step, values: dict[str, Json]) -> bool:
        if (pause := self.seen) is None or pause.step != step.id or pause.field:
            return False
        self.edit.consents[self.before.key(step)] = Consent(pause.shown, values, pause.wording)
        return True

    def _read(self, path: str, field: Field) -> Json:
        """The field's one value in the call. Raises Refuse."""
        pieces, kind = self.updates.pieces[path], self.state.rules.get(path, field.rules).schema.get("type")
        if len(pieces) == 1 and not pieces[0][0] and kind != "object":
            return self._reading(path, field, pieces[0][1])
        if kind == "object" or any(keys for keys, _ in pieces):
            return self._reading(path, field, self._merged(path, kind, pieces))
        first, *others = (self._reading(path, field, value) for _, value in pieces)
        if not all(same(first, other) for other in others):
            raise Refuse(path, TWO_VALUES)
        return first

    def _reading(self, path: str, field: Field, value: Json) -> Json:
        if not finite(value):
            raise Refuse(path, "Give a finite number.")
        if path == LOCALE:
            value = _locale(self.flow, value)
        if field.parse and value is not None and not same(value, self.state.answers.get(path)):
            value = _parsed(field, field.parse, value)
        if value is None:
            return None
        value = self._read_or_held(path, field, value)
        if not isinstance(value, (dict, list)):
            return value
        # Text may have been unpacked, or dots turned into nesting, since the call was measured.
        check_size(value, self.limits)
        if not finite(value):
            raise Refuse(path, "Give a finite number.")
        return deepcopy(value)

    def _read_or_held(self, path: str, field: Field, value: Json) -> Json:
        """The walk reads what cannot be read for certain here: the call's other answers may change its rules."""
        rules = self.state.rules.get(path)
        if rules is None and field.has_open_reading and field.writable and not self._is_repeated(path, field, value):
            return read_in_any_case(self.wording, field, value)
        reading = read_answer(self.wording, field, rules or field.rules, value)
        if isinstance(reading, Unreadable):
            return value if self._is_repeated(path, field, value) else unread(self.wording, value)
        if reading is None or field.origin != "answer" or not field.has_open_reading:
            return reading
        is_certain = same(reading, value) or self._keeps_its_rules(path, field, reading)
        return reading if is_certain else unread(self.wording, value)

    def _is_repeated(self, path: str, field: Field, value: Json) -> bool:
        return self._is_known(path, value) or (field.private and value == MASK)

    def _keeps_its_rules(self, path: str, field: Field, reading: Json) -> bool:
        if not self._is_known(path, reading):
            return len(self.updates.pieces) == 1 and not self.call.forget
        # An echo stays one, but for an amount beside a new currency.
        currency = field.currency.reads & field.needs if field.currency else ()
        return all(self._is_echo(each) for each in currency if each in self.updates.pieces)

    def _merged(self, path: str, kind: str | None, pieces: list[tuple[Keys, Json]]) -> Json:
        if kind not in ("object", "array") or any(len(keys) > self.limits.nesting for keys, _ in pieces):
            raise Refuse(path, "This is a single value, without parts.")
        current = None if path in self.edit.forgotten else self.state.answers.get(path, self.state.in_force().get(path))
        whole = {} if current is None and kind == "object" else as_given(current)
        try:
            whole = merged(whole, [(keys, value if keys else unpacked(value)) for keys, value in pieces])
        except IndexError:
            raise Refuse(path, NO_ITEM) from None
        except ValueError:
            raise Refuse(path, TWO_VALUES) from None
        return None if whole == {} else whole  # An object full of padding states nothing.

    def _forget(self, path: str) -> None:
        flow = self.state.flow
        if path not in flow.fields and path not in flow.groups:
            if self.updates.shape(path) in self.flow.groups or self.updates.field(path):
                self.edit.refuse(path, "invalid", NO_ITEM)
            else:
                self.updates.unknown(path)
        elif items := self.lists.get(path) or self.lists.get(path.rpartition(".")[0]):
            items.forget(path)
        else:
            for leaf in [leaf for leaf in flow.groups.get(path, ()) if flow.fields[leaf].writable] or [path]:
                self._forget_leaf(leaf, flow.fields.get(leaf))

    def _forget_leaf(self, path: str, field: Field | None) -> None:
        if field is None:
            self.edit.refuse(path, "read_only")
        elif not self.edit.may_change(path, field):
            return
        elif field.origin == "widget":
            self.edit.consents |= {
                key: None for key in map(self.before.key, field.setters) if key in self.before.consents
            }
        elif path in self.state.answers:
            self.edit.forgotten.add(path)

    def _skip(self, path: str) -> None:
        field = self.state.flow.fields.get(path)
        if field is None:
            self.updates.unknown(path)
        elif not field.spec.optional or field.origin != "answer":
            self.edit.refuse(path, "invalid", "This question cannot be skipped.")
        elif path in self.updates.pieces:
            self.edit.answers.pop(path, None)
            self.edit.refuse(path, "invalid", TWO_VALUES)
        elif self.state.answers.get(path, True) is not None and self.edit.may_change(path, field):
            self.edit.answers[path] = None


def _parsed(field: Field, parse: Callable[[Json], Json], value: Json) -> Json:
    try:
        return parse(value)
    except Refuse as refusal:
        raise (safe_refusal(refusal, parse) if field.private else refusal) from None
