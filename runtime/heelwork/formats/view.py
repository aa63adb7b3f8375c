"""A view: all that a screen needs to draw where a session stands, in the session's language.

Replies stay small for models, so a view is made only on request. It is whole in itself and carries its own `pauseId`:
even if the session has moved on since the reply, a button answers what was drawn beside it.
"""

import re
from collections.abc import Iterable

from heelwork.engine.input.decisions import waiting_person
from heelwork.engine.output import replies
from heelwork.engine.output.replies import Reply
from heelwork.engine.output.result import TurnResult
from heelwork.engine.walk import Walk
from heelwork.errors import CallError
from heelwork.flow.expressions import UNDECIDED
from heelwork.flow.model import Ask, Confirm, Field, Part, Rules, Selection, Showing, Widget
from heelwork.formats.controls import control, part_label
from heelwork.formats.languages import menu, tag, title, words
from heelwork.payloads import Json
from heelwork.service.runtime import Runtime
from heelwork.stores import StoreUnavailable
from heelwork.values.wording import MASK

View = dict[str, Json]

# Other errors only echo the id that they were sent, which may not be the caller's to read.
_REACHED_THE_SESSION = (None, "completed", "backend_failed", "flow_failed")
_LINK = re.compile(r"https?://\S+")


async def view_after(runtime: Runtime, reply: Reply, caller: str, flow_id: str | None = None) -> View | None:
    """The view that goes with a call's reply. None if the session cannot be read: the reply still stands.

    `flow_id` is for a caller who was admitted to that flow alone.
    """
    if "sessionId" not in reply or reply.get("code") not in _REACHED_THE_SESSION:
        return None
    try:
        result = await runtime.standing(reply["sessionId"], caller)
    except (CallError, StoreUnavailable):
        return None
    return view(result, reply) if flow_id in (None, result.session.flow) else None


def view(result: TurnResult, reply: Reply | None = None) -> View:
    """`reply` adds what that call refused and cleared."""
    walk = result.walk
    screen, flow, reply = _Screen(walk), walk.flow, reply or {}
    language, current = walk.state.wording.language, replies.reply_to(result)
    return {
        "flow": flow.id,
        "title": title(flow, language),
        "sessionId": walk.session.id,
        "pauseId": walk.session.pause_id,
        "language": tag(language),
        "languages": menu(flow),
        "progress": 1 if walk.session.ending or not walk.step else round(walk.step.index / len(flow.steps), 2),
        "notice": current.get("notice", "") or (walk.session.pause.reason if walk.session.pause else ""),
        **screen.card(current),
        "answers": screen.answers(),
        "additions": screen.additions(),
        "given": screen.given(),
        "refusals": [screen.refusal(each) for each in reply.get("rejected", ())],
        "cleared": screen.cleared(reply.get("cleared", ())),
        "words": words(language),
    }


def decision_view(walk: Walk) -> View | None:
    """What the person for whom a session waits is shown. It is not for the session's caller."""
    if (step := waiting_person(walk)) is None:
        return None
    screen, wording = _Screen(walk, is_decision=True), walk.state.wording
    return {
        "title": title(walk.flow, wording.language),
        "pauseId": walk.session.pause_id,
        "language": tag(wording.language),
        "heading": wording.label(step.sets[0].name, step.sets[0]) or wording.label(step.id, None),
        "text": "\n".join(([wording.say(step.text)] if step.text else []) + replies.changes(walk, step)),
        "rows": screen.rows(step.show),
        "inputs": [screen.input(field) for field in step.sets[1:]],
    }


class _Screen:
    def __init__(self, walk: Walk, is_decision: bool = False) -> None:
        self.walk, self.flow, self.state, self.wording = walk, walk.flow, walk.state, walk.state.wording
        self.is_decision = is_decision
        self.may_correct = not is_decision and not (walk.session.ending and walk.session.ending.is_closed)

    def card(self, reply: Reply) -> View:
        step, ending = self.walk.step, self.walk.session.ending
        blank = {"text": reply.get("text", ""), "rows": [], "inputs": []}
        if ending:
            end = None if ending.is_closed else self.flow.step.get(ending.step)
            rows = self.rows(end.show) if isinstance(end, Showing) else []
            return blank | {"kind": "complete", "outcome": ending.outcome, "rows": rows}
        if reply["status"] == "interrupt" and step:
            return blank | {"kind": "questions", "inputs": list(map(self.input, self._asked()))}
        if reply["status"] == "widget" and isinstance(step, Widget):
            return self._widget(step) | {"tool": step.tool, "data": reply["data"]}
        return blank | {"kind": "waiting" if reply["status"] == "waiting" else "stalled"}

    def _asked(self) -> list[Field]:
        """A question about a list as a whole is answered through its items."""
        asked = self.walk.questions()
        if not (asked and asked[0].origin == "list"):
            return asked
        whole = asked[0].path
        paths = [*self.flow.groups[whole], *(path for path, of in self.flow.another.items() if of == whole)]
        return [field for field in map(self.flow.fields.__getitem__, paths) if self._can_correct(field)]

    def _widget(self, step: Widget) -> View:
        inputs = [self.input(field) for field in step.sets]
        for each in inputs:
            if not self._rules(step.sets[0]).question:
                each["question"] = ""
            if each["kind"] == "choice":
                # An answer that would only show the widget again, such as "adjust", needs no button.
                settling = [option for option in each["options"] if self.walk.settles(step, option["value"])]
                each["options"] = settling or each["options"]
        return {
            "kind": "summary" if isinstance(step, Confirm) else "widget",
            "text": self.wording.say(step.text) if step.text else "",
            "rows": self.rows(step.show),
            "inputs": inputs,
        }

    def input(self, field: Field) -> View:
        rules, value = self._rules(field), self.state.values[field.path]
        return {
            "field": field.path,
            "label": self._label(field),
            "question": self.wording.question(field, rules),
            "optional": field.spec.optional,
            "private": field.private,
            "value": None if field.private or value is UNDECIDED else value,
            **control(self.wording, field, rules),
        }

    def rows(self, selection: Selection) -> list[View]:
        return [row for part in selection if (row := self._row(part))]

    def _row(self, part: Part) -> View | None:
        field = self.flow.fields[part.path] if part.path else None
        shown = self.wording.rows(Selection([part]))
        label = self.wording.label(re.sub(r"\.\d+", "", part.name), field)
        if field and not label:
            return self._sheet(part.name, field)
        if not label or not (shown or (field and self._can_correct(field))):
            return None
        row: View = {"name": part.name, "label": label, "text": shown[0].text if shown else ""}
        if shown and row["text"] != MASK and not (field and self.wording.options(field, self._rules(field))):
            row |= self._details(part.expression.evaluate(self.state.values), field)
        if field and self._can_correct(field):
            row["input"] = self.input(field)
        return row | ({"item": self._item(field)} if field and field.owner else {})

    def _sheet(self, name: str, field: Field) -> View | None:
        """An empty label keeps a list of objects out of a summary's text, not out of a decision or a result."""
        if field.private or not (self.is_decision or self.walk.session.ending):
            return None
        structure = self._structure(self.state.values[field.path], self._rules(field).schema)
        row = {"name": name, "label": self.wording.label(name, None), "text": ""}
        return row | structure if "entries" in structure else None

    def _details(self, value: Json, field: Field | None) -> View:
        """What a value is beyond its line of text."""
        if field and field.currency and not field.writable:
            return {"amount": True}
        if isinstance(value, str) and field and field.origin == "result" and _LINK.fullmatch(value):
            return {"link": value}
        return self._structure(value, self._rules(field).schema if field else {})

    def _structure(self, value: Json, schema: Json) -> View:
        schema = schema if isinstance(schema, dict) else {}
        if isinstance(value, str) and "\n" in value:
            return {"lines": value.splitlines()}
        if isinstance(value, dict):
            known = schema.get("properties", {})
            return {"parts": [self._part(name, item, known.get(name)) for name, item in value.items()]}
        if isinstance(value, list) and value and all(isinstance(item, dict) for item in value):
            return {"entries": [self._structure(item, schema.get("items"))["parts"] for item in value]}
        return {}

    def _part(self, name: str, value: Json, schema: Json) -> View:
        text = "" if value is None else self.wording.value(value)
        return {"label": part_label(self.wording, name, schema), "text": text} | self._structure(value, schema)

    def _item(self, field: Field) -> View:
        owner = self.flow.fields[field.owner or ""]
        index = int(field.path.removeprefix(f"{owner.path}.").partition(".")[0])
        count = self.state.values[owner.path]
        removable = self._is_free(owner) and isinstance(count, int) and count > owner.rules.default
        return {
            "path": f"{owner.path}.{index}",
            "label": self._label(owner),
            "number": index + 1,
            "removable": removable,
        }

    def answers(self) -> list[View]:
        """The conversation so far, as today's answers imply it."""
        asked = dict.fromkeys(field for step in self.flow.steps if isinstance(step, Ask) for field in step.asks)
        return [self._answer(field) for field in asked if self._is_answered(field)]

    def _is_answered(self, field: Field) -> bool:
        path, value = field.path, self.state.values[field.path]
        if path not in self.state.answers or path in self.flow.another or value is UNDECIDED:
            return False
        return value is not None or (path in self.state.rules and path not in self.state.skipped)

    def _answer(self, field: Field) -> View:
        value = self.state.values[field.path]
        text = "" if value is None else MASK if field.private else self.wording.value(value, field)
        row = {"name": field.path, "label": self._label(field), "text": text}
        row["question"] = self.wording.question(field, self._rules(field))
        return row | ({"input": self.input(field)} if self._can_correct(field) else {})

    def additions(self) -> list[View]:
        """The lists that were closed and have room: sending `field` as true opens one more item."""
        return [
            {"field": another, "list": path, "label": self._label(field)}
            for another, path in self.flow.another.items()
            if self.state.values[another] is False and self._is_free(field := self.flow.fields[path])
            if isinstance(count := self.state.values[path], int) and count < field.rules.schema["maximum"]
        ]

    def given(self) -> dict[str, Json]:
        """The answers that a new session could begin with, should this one expire. None is a skipped question."""
        return {
            path: value
            for path, value in self.state.answers.items()
            if (field := self.flow.fields.get(path)) and self._can_correct(field) and not field.private
        }

    def refusal(self, rejection: Reply) -> View:
        field = self.flow.fields.get(rejection["field"])
        return rejection | {"label": self._label(field) if field and field.origin != "widget" else ""}

    def cleared(self, paths: Iterable[str]) -> list[str]:
        """Results and confirmations come back by themselves, so only the person's own answers are named."""
        fields = [self.flow.fields[path] for path in paths if path in self.flow.fields]
        own = [field for field in fields if field.origin == "answer" and field.path not in self.flow.another]
        # The path of a removed item is now its successor's.
        own = [field for field in own if not (field.owner and field.path in self.state.answers)]
        return list(dict.fromkeys(label for field in own if (label := self.wording.label(field.path, field))))

    def _can_correct(self, field: Field) -> bool:
        applies = field.path in self.state.rules and field.path not in self.state.skipped
        return field.origin == "answer" and applies and self._is_free(field)

    def _is_free(self, field: Field) -> bool:
        return self.may_correct and field.path not in self.state.locked and not self.walk.is_exhausted(field)

    def _label(self, field: Field) -> str:
        return self.wording.label(field.path, field) or self.wording.label(field.path, None)

    def _rules(self, field: Field) -> Rules:
        return self.state.rules.get(field.path, field.rules)
