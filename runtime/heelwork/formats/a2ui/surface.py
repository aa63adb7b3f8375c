"""A view as a surface: the same card as the page draws, from the basic catalogue's components."""

import re
from collections.abc import Iterable, Sequence

from heelwork.flow.language import fill
from heelwork.formats.a2ui.actions import Press
from heelwork.formats.a2ui.inputs import inputs, option
from heelwork.formats.view import View
from heelwork.payloads import Json

_CATALOGUE = "https://a2ui.org/specification/v0_9/catalogs/basic/catalog.json"
_MOST_BUTTONS = 12
# Only what Markdown would act on, since a client without a Markdown plug-in shows each backslash.
_MARKUP = re.compile(
    r"""[\\`*~<\[|]
    | &(?=\#?\w+;)                      # an entity
    | (?<![^\W_])_ | _(?![^\W_])        # an underscore, unless it is inside a word
    | ^[ \t]*[>:]                       # a quotation, or a table's rule
    | ^[ \t]*[#+=-](?![^-#=:|\s])       # a heading, a bullet or a rule
    | ^[ \t]*[0-9]+[.)](?!\S)           # a numbered item
    """,
    re.MULTILINE | re.VERBOSE,
)

Id = str


def messages(view: View, surface_id: str, press: Press | None = None) -> list[dict[str, Json]]:
    """They make a new surface, in place of the one where `press` was made."""
    surface, named = _Surface(view, press), {"surfaceId": surface_id}
    bodies: list[dict[str, Json]] = [
        *([{"deleteSurface": {"surfaceId": press.surface_id}}] if press else []),
        {"createSurface": named | {"catalogId": _CATALOGUE}},
        {"updateComponents": named | {"components": surface.components}},
        {"updateDataModel": named | {"path": "/", "value": surface.data}},
    ]
    return [{"version": "v0.9"} | body for body in bodies]


class _Surface:
    def __init__(self, view: View, press: Press | None) -> None:
        self.components: list[dict[str, Json]] = []
        self.data: dict[str, Json] = {}
        self._view = view
        self._refusals = {each["field"]: each for each in view["refusals"]}
        """Those that stand beside no field yet."""
        self._entered = press.entered if press else {}
        self._unanswered = press.unanswered if press else ()
        stays_open = press and (press.call is None or press.editing in self._refusals)
        self._editing = press.editing if press and stays_open else ""
        self._has_editor = False
        card = self._card()
        title = self._text(view["title"], "h3")
        column = self._group("Column", [title, *self._notices(), *card])
        self.components.insert(0, {"id": "root", "component": "Card", "child": column})

    def _card(self) -> list[Id]:
        view, kind = self._view, self._view["kind"]
        stalled = "Something went wrong on our side. Your answers are kept."
        text = (
            self._say(stalled) if kind == "stalled" else view["text"] or self._say("All done.") * (kind == "complete")
        )
        shown = {row["name"] for row in view["rows"]}
        earlier = [row for row in view["answers"] if row["name"] not in shown]
        parts = [self._text(text, "h4")] if text else []
        parts += [id for row in view["rows"] for id in self._row(row, is_live=kind == "widget")]
        past = [id for row in earlier for id in self._row(row)]
        # Nobody should agree to a row while its correction is still unsaved.
        if not self._has_editor:
            parts += [*self._list_buttons(), *self._answer(), *self._exits()]
        return parts + ([self._add("Divider"), self._text(self._say("Your answers"), "h5"), *past] if past else [])

    def _answer(self) -> list[Id]:
        kind, asked = self._view["kind"], self._view["inputs"]
        if kind in ("waiting", "stalled"):
            return [self._button(self._say("Check for news" if kind == "waiting" else "Try again"), "continue")]
        if kind == "summary":
            question = self._text(asked[0]["question"] or self._say("Is this correct?"), "h5")
            parts = [question, self._choose(self._say("Confirm"), "continue", asked[0]["field"], True, "primary")]
            if self._view["declinable"]:
                parts.append(self._choose(self._say("No"), "continue", asked[0]["field"], False, "default"))
            return parts
        if len(asked) == 1 and _has_buttons(asked[0]):
            return self._quick_choice(asked[0])
        return [] if kind == "complete" else self._form(asked, "Continue", "continue")

    def _exits(self) -> list[Id]:
        return [
            self._button(each["label"], "continue", "borderless", exit=each["exit"]) for each in self._view["exits"]
        ]

    def _quick_choice(self, asked: View) -> list[Id]:
        field, options = asked["field"], asked["options"]
        variant = "primary" if len(options) == 1 else "default"
        buttons = [self._choose(each["label"], "continue", field, each["value"], variant) for each in options]
        if asked["optional"]:
            buttons.append(self._button(self._say("Skip"), "continue", "borderless", optional=[field]))
        empty = "" if options else self._say("There is nothing to choose from. Try changing an earlier answer.")
        texts = [self._text(each, "h5") for each in (asked["question"], empty) if each]
        return [*texts, *([self._group("Row", buttons)] if buttons else []), *self._refusal(field)]

    def _form(self, asked: Sequence[View], verb: str, action: str, **context: Json) -> list[Id]:
        parts, filled = [], []
        for each in asked:
            field = each["field"]
            label = each["label"] if each["kind"] == "group" else each["question"] or each["label"]
            label += f" ({self._say('optional')})" * each["optional"]
            for key, component, held in inputs(each, field, label, each["value"], self._view["language"]):
                name, keeps = f"input{len(self.data)}", field in self._refusals and not each["private"]
                self.data[name] = self._entered.get(key, held) if keeps else held
                context[key] = {"path": f"/{name}"}
                parts.append(self._add(**component, value=context[key]))
                filled += [key] if each["kind"] == "group" and held else []
            parts += self._refusal(field)
            if field in self._unanswered and not each["optional"]:
                parts.append(self._text(self._say("Please answer this question."), "caption"))
        optional = [each["field"] for each in asked if each["optional"]]
        context |= {"optional": optional, "filled": filled}
        return [*parts, self._button(self._say(verb), action, "primary", **context)]

    def _row(self, row: View, is_live: bool = False) -> list[Id]:
        asked, item = row.get("input"), row.get("item")
        label = f"{item['label']} {item['number']} · {row['label']}" if item else row["label"]
        if asked and asked["field"] == self._editing:
            self._has_editor = True
            form = self._form([asked], "Save", "reset", editing=asked["field"])
            return [*form, self._button(self._say("Cancel"), "edit")]
        cells = [self._text(label, "caption")]
        if asked and is_live and _has_buttons(asked) and len(asked["options"]) > 1:
            for each in asked["options"]:
                variant = "primary" if option(each["value"]) == option(asked["value"]) else "default"
                cells.append(self._choose(each["label"], "reset", asked["field"], each["value"], variant))
            return [cells[0], self._group("Row", cells[1:])]
        cells.append(self._value(row))
        if asked:
            verb = "Change" if row["text"] else "Add"
            cells.append(self._button(self._say(verb), "edit", "borderless", editing=asked["field"]))
            self.components[-1]["accessibility"] = {"label": self._say(f"{verb}: {{label}}", label=label)}
        return [self._group("Row", cells, justify="spaceBetween", align="center")]

    def _value(self, row: View) -> Id:
        if "link" in row:
            opens = {"call": "openUrl", "args": {"url": row["link"]}, "returnType": "void"}
            return self._add(
                "Button", child=self._text(row["text"]), variant="borderless", action={"functionCall": opens}
            )
        if "lines" in row:
            return self._group("Column", [self._text(line) for line in row["lines"] if line.strip()])
        if "entries" in row:
            return self._group("Column", [self._value({"parts": parts}) for parts in row["entries"]])
        if "parts" in row:
            pairs = [[self._text(part["label"], "caption"), self._value(part)] for part in row["parts"]]
            return self._group("Column", [self._group("Row", pair) for pair in pairs])
        return self._text(row["text"] or "–", "h3" if row.get("amount") else "body")

    def _list_buttons(self) -> list[Id]:
        items = {row["item"]["path"]: row["item"] for row in self._view["rows"] if row.get("item", {}).get("removable")}
        removals = {path: f"{item['label']} {item['number']}" for path, item in items.items()}
        return [
            self._button(self._say("Remove: {label}", label=name), "reset", "borderless", forget=[path])
            for path, name in removals.items()
        ] + [
            self._choose(self._say("Add to {label}", label=each["label"]), "reset", each["field"], True, "borderless")
            for each in self._view["additions"]
        ]

    def _refusal(self, field: str) -> list[Id]:
        return [self._text(self._refusals.pop(field)["message"], "caption")] if field in self._refusals else []

    def _notices(self) -> list[Id]:
        view = self._view
        texts = [
            self._say("{label}: {message}", **each) if each["label"] else each["message"]
            for each in self._refusals.values()
        ]
        return [self._text(each) for each in (*texts, *view["news"], view["notice"]) if each]

    def _choose(self, label: str, action: str, field: str, value: Json, variant: str) -> Id:
        return self._button(label, action, variant, **{f"choice:{field}": [option(value)]})

    def _button(self, label: str, action: str, variant: str = "default", /, **context: Json) -> Id:
        context = {key: value for key, value in context.items() if value}
        event = {"name": action, "context": {key: self._view[key] for key in ("sessionId", "pauseId")} | context}
        return self._add("Button", child=self._text(label), variant=variant, action={"event": event})

    def _text(self, text: str, variant: str = "body") -> Id:
        """People's words must stay words. Renderers read Markdown in body text, and not in headings or captions."""
        text = text.strip()
        if variant == "body":
            text = _MARKUP.sub(lambda mark: f"{mark[0][:-1]}\\{mark[0][-1]}", text)
        return self._add("Text", text=text, variant=variant)

    def _group(self, component: str, children: Iterable[Id], **layout: str) -> Id:
        return self._add(component, children=list(children), **layout)

    def _add(self, component: str, **properties: Json) -> Id:
        id = f"{component.lower()}{len(self.components)}"
        self.components.append({"id": id, "component": component, **properties})
        return id

    def _say(self, word: str, /, **values: object) -> str:
        return fill(self._view["words"].get(word, word), values)


def _has_buttons(asked: View) -> bool:
    return bool(asked["kind"] == "choice" and len(asked["options"]) <= _MOST_BUTTONS)
