"""A view: all that a screen needs to draw where a session stands, in the session's language.

Replies stay small for models, so a view is made only on request. It is whole in itself and carries its own `pauseId`:
even if the session has moved on since the reply, a button answers what was drawn beside it.
"""

import re
from collections.abc import Container

from heelwork.errors import CallError
from heelwork.flow.authored import MASK
from heelwork.flow.model import CANCEL, Field, Part, Selection
from heelwork.flow.step_kinds import End, Widget
from heelwork.formats.languages import menu, tag, title, words
from heelwork.formats.news import Causes, cleared_answers, news
from heelwork.payloads import Json, Reply, copied
from heelwork.presentation.cases import reference
from heelwork.presentation.controls import held
from heelwork.presentation.inputs import Input
from heelwork.presentation.standing import Standing
from heelwork.service.identity import Identity
from heelwork.service.runtime import Runtime
from heelwork.stores import StoreUnavailable

View = dict[str, Json]

# Other errors only echo the id that they were sent, which may not be the caller's to read.
_REACHED_THE_SESSION = (None, "completed", "backend_failed", "flow_failed")
_LINK = re.compile(r"https?://\S+")
_DIGITS_ONLY = re.compile(r"\^(\[0-9\]|\\d)(\{[0-9,]+\}|\+)\$")


async def view_after(
    runtime: Runtime, reply: Reply, who: Identity, flow_id: str | None = None, causes: Causes | None = None
) -> View | None:
    """The view that goes with a call's reply. None if the session cannot be read: the reply still stands.

    `flow_id` is for a caller who was admitted to that flow alone.
    """
    if "sessionId" not in reply or reply.get("code") not in _REACHED_THE_SESSION:
        return None
    try:
        standing = await runtime.standing(reply["sessionId"], who.caller, subject=who.subject)
    except (CallError, StoreUnavailable):
        return None
    return view(standing, reply, causes, runtime.flows) if flow_id in (None, standing.flow.id) else None


def view(
    standing: Standing, reply: Reply | None = None, causes: Causes | None = None, served: Container[str] = ()
) -> View:
    """`reply` adds what that call refused and cleared, and `causes` why. An end offers only a flow that is `served`."""
    screen, flow, language, reply = _Screen(standing, served), standing.flow, standing.wording.language, reply or {}
    cleared = cleared_answers(standing, reply.get("cleared", ()))
    return {
        "flow": flow.id,
        "title": title(flow, language),
        "sessionId": standing.session_id,
        "pauseId": standing.pause_id,
        "language": tag(language),
        "languages": menu(flow),
        "progress": standing.progress,
        "notice": standing.notice or standing.reason,
        "kind": standing.kind,
        "text": standing.text,
        "rows": Rows(standing, is_decision=False).of(standing.shown),
        **screen.card(),
        "answers": [_answer(standing, each) for each in standing.answers],
        "additions": screen.additions(),
        "exits": [{"exit": name, "label": label} for name, label in standing.exits.items()],
        "sent": screen.sent(),
        "withdraws": screen.withdraws(),
        "personal": screen.is_personal(),
        "given": screen.given(),
        "refusals": [screen.refusal(each) for each in reply.get("rejected", ())],
        "cleared": list(dict.fromkeys(cleared.values())),
        "news": news(standing, cleared, causes or {}),
        "words": words(language),
    }


def input_view(each: Input) -> View:
    return {
        "field": each.path,
        "key": each.key,
        "label": each.label,
        "question": each.question,
        "optional": each.optional,
        "private": each.private,
        "value": held(each.wording, each.field, each.rules, each.value),
        **each.control,
        **_keyboard(each),
    }


def _keyboard(each: Input) -> View:
    """What a browser may fill in, and which keys a phone shows. A secret of digits may be a code that was texted."""
    schema = each.rules.schema
    keys = {"inputmode": "numeric"} if _DIGITS_ONLY.fullmatch(schema.get("pattern", "")) else {}
    if each.private:
        return keys | {"autocomplete": "one-time-code" if keys or each.field.spec.attempts else "off"}
    return keys | ({"autocomplete": "email"} if schema.get("format") == "email" else {})


def _answer(standing: Standing, each: Input) -> View:
    row: View = {"name": each.path, "label": each.label, "text": each.text, "question": each.question}
    return row | _item(standing, each) | ({"input": input_view(each)} if each.can_correct else {})


def _item(standing: Standing, each: Input, may_remove: bool = True, key: str = "item") -> View:
    """The list's item that the field is of, if any. A control needs another `key`: an array's has an `item`."""
    if not each.field.owner:
        return {}
    whole = standing.input(standing.flow.fields[each.field.owner])
    index = int(each.path.removeprefix(f"{whole.path}.").partition(".")[0])
    count = standing.wording.values[whole.path]
    has_spare = isinstance(count, int) and count > whole.rules.default
    item = {"path": f"{whole.path}.{index}", "label": whole.label, "number": index + 1}
    return {key: item | {"removable": may_remove and has_spare and not whole.is_locked}}


class _Screen:
    def __init__(self, standing: Standing, served: Container[str]) -> None:
        self.standing, self.flow, self.wording, self.served = standing, standing.flow, standing.wording, served

    def card(self) -> View:
        standing, step = self.standing, self.standing.step
        if standing.kind in ("summary", "widget") and isinstance(step, Widget):
            inputs = list(map(self._widget_input, standing.inputs))
            data = copied(self.wording.data(step.show))
            return {"inputs": inputs, "tool": step.tool, "data": data, "declinable": standing.can_decline}
        card: View = {"inputs": [each for asked in standing.inputs for each in self._answered_by(asked)]}
        if standing.kind == "complete":
            return card | {"outcome": standing.outcome, "tone": self._tone()} | self._next()
        if standing.kind == "waiting":
            return card | {"reference": reference(standing.session_id)}
        return card | (_item(standing, standing.inputs[0]) if standing.inputs else {})

    def _tone(self) -> str:
        """An end that does not say may well be a refusal, unless it has a result."""
        step = self.standing.step
        if not isinstance(step, End):
            return "failure" if self.standing.outcome == "refused" else "neutral"
        if step.success is None:
            return "success" if step.show else "neutral"
        return "success" if step.success else "failure"

    def _next(self) -> View:
        step = self.standing.step
        if not (isinstance(step, End) and step.next and step.next.flow in self.served):
            return {}
        public = Selection(part for part in step.next.inputs if part.expression.reads.isdisjoint(self.flow.private))
        updates, label = copied(public.pick(self.wording.values)), self.wording.language.say(step.next.label)
        return {"next": {"flow": step.next.flow, "label": label, "stateUpdates": updates}}

    def sent(self) -> str:
        """Whether a step that cannot be undone has been sent: `done`, `unknown` while one is in doubt, or nothing."""
        runs = self.standing.result.walk.sent.values()
        if any(run.result is None for run in runs):
            return "unknown"
        return "done" if runs else ""

    def withdraws(self) -> bool:
        """Whether starting over should cancel first: someone would go on with it, or the flow has something to undo."""
        is_declared = any(exit.name == CANCEL for exit in self.flow.exits.values())
        has_undoing = is_declared and bool(self.standing.result.session.runs)
        return CANCEL in self.standing.exits and (self.standing.kind == "waiting" or has_undoing)

    def is_personal(self) -> bool:
        """Whether it takes more than its id to reach the session: a subject, or the host's values."""
        session = self.standing.result.session
        return bool(session.subject) or any(path in session.facts.answers for path in session.hosted)

    def _answered_by(self, asked: Input) -> list[View]:
        """A question about a list as a whole is answered through its items."""
        if asked.field.origin != "list":
            return [input_view(asked)]
        another = [path for path, of in self.flow.another.items() if of == asked.path]
        inputs = [each for each in map(self._at, [*self.flow.groups[asked.path], *another]) if each.can_correct]
        # An item that could not be added again is not offered for removal here.
        return [input_view(each) | _item(self.standing, each, may_remove=bool(another), key="of") for each in inputs]

    def _widget_input(self, asked: Input) -> View:
        drawn: View = input_view(asked) | ({} if asked.rules.question else {"question": ""})
        if drawn["kind"] == "choice":
            # An answer that would only show the widget again, such as "adjust", needs no button.
            settling = [option for option in drawn["options"] if self.standing.settles(option["value"])]
            drawn["options"] = settling or drawn["options"]
        return drawn

    def additions(self) -> list[View]:
        """The lists that were closed and have room: sending `field` as true opens one more item."""
        values = self.wording.values
        return [
            {"field": another, "list": path, "label": whole.label}
            for another, path in self.flow.another.items()
            if values[another] is False and not (whole := self._at(path)).is_locked
            if isinstance(values[path], int) and values[path] < whole.bounds["maximum"]
        ]

    def given(self) -> dict[str, Json]:
        """The answers that a new session could begin with, should this one expire."""
        given = self.standing.given
        return {path: given[path] for path in given if path in self.flow.fields and self._at(path).can_correct}

    def refusal(self, refused: Reply) -> View:
        field = self.flow.fields.get(refused["field"])
        return refused | {"label": self.standing.input(field).label if field and field.origin != "widget" else ""}

    def _at(self, path: str) -> Input:
        return self.standing.input(self.flow.fields[path])


class Rows:
    """What a step shows, with the means to correct it unless it is shown for a decision."""

    def __init__(self, standing: Standing, is_decision: bool) -> None:
        self.standing, self.wording, self.is_decision = standing, standing.wording, is_decision

    def of(self, shown: Selection) -> list[View]:
        return [row for part in shown if (row := self._row(part))]

    def _row(self, part: Part) -> View | None:
        field = self.standing.flow.fields[part.path] if part.path else None
        label = self.wording.label(re.sub(r"\.\d+", "", part.name), field)
        if not label:
            return self._sheet(part.name, self.standing.input(field)) if field else None
        text = "".join(row.text for row in self.wording.rows(Selection([part])))
        row = {"name": part.name, "label": label, "text": text}
        if text not in ("", MASK):
            row |= self._details(part.expression.evaluate(self.wording.values), field)
        if field:
            row |= self._means(self.standing.input(field))
        return row if text or "input" in row else None

    def _means(self, each: Input) -> View:
        """How the row is corrected, and its item removed."""
        means: View = {"input": input_view(each)} if each.can_correct and not self.is_decision else {}
        return means | _item(self.standing, each, may_remove=not self.is_decision)

    def _sheet(self, name: str, each: Input) -> View | None:
        """An empty label keeps a list of objects out of a summary's text, not out of a decision or a result."""
        if not (self.is_decision or self.standing.kind == "complete"):
            return None
        structure = self._structure(each.value, each.rules.schema)
        row = {"name": name, "label": self.wording.label(name, None), "text": ""}
        return row | structure if "entries" in structure else None

    def _details(self, value: Json, field: Field | None) -> View:
        """What a value is beyond its line of text."""
        if field is None:
            return self._structure(value, {})
        if (each := self.standing.input(field)).options:
            return {}
        if field.currency and not field.writable:
            return {"amount": True}
        if isinstance(value, str) and field.origin == "result" and _LINK.fullmatch(value):
            return {"link": value}
        return self._structure(value, each.rules.schema)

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
        text = self.wording.written(value, schema)
        return {"label": self.wording.key_label(name, schema), "text": text} | self._structure(value, schema)
