"""Compiles the tree of steps into one list."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from heelwork.flow import spec as specs
from heelwork.flow.choices import key_of, rows, value_and_label
from heelwork.flow.compiled import Exit
from heelwork.flow.expressions import Expression, Values, all_of
from heelwork.flow.faults import Place, unknown
from heelwork.flow.language import PLACEHOLDER
from heelwork.flow.model import (
    AGREED,
    CANCEL,
    DUPLICATE,
    LOCALE,
    OUTCOMES,
    Edge,
    Field,
    Origin,
    Part,
    Selection,
    Step,
    Text,
)
from heelwork.flow.requests import is_form, is_restricted
from heelwork.flow.scope import Scope
from heelwork.flow.soundness import check_parameters
from heelwork.flow.step_kinds import Ask, Confirm, End, Function, Goto, Group, Http, Next, Person, Subflow, Wait, Widget
from heelwork.payloads import Json, digest

SUMMARY_TOOL = "show_summary"
ENVIRONMENT = re.compile(r"\$\{(\w+)(?::-([^}]*))?\}")
_REQUEST = re.compile(r"(GET|POST|PUT|PATCH|DELETE) +((?:https?://|\$\{)\S+)", re.IGNORECASE)


def each_spec(steps: list[specs.StepSpec]) -> Iterator[specs.StepSpec]:
    for step in steps:
        yield step
        if isinstance(step, specs.GroupSpec):
            yield from each_spec(step.steps)


class StepCompiler:
    def __init__(self, top: list[specs.StepSpec], fields: dict[str, Field], scope: Scope) -> None:
        self.fields, self.faults = fields, scope.faults
        self.steps: list[Step] = []
        self.another: dict[str, str] = {}
        self._scopes: list[Scope] = []
        self._top = top
        self._ids = self._name_steps(top)
        self._add_all(top, scope)
        self._index = {step.id: step.index for step in self.steps}
        for step, at in zip(self.steps, self._scopes, strict=True):
            self._link(step, at)

    def exits(self, flow: specs.FlowSpec, scope: Scope) -> dict[str, Exit]:
        exits = {}
        for name, way in flow.exits.items():
            spec, place = specs.ExitSpec(goto=way) if isinstance(way, str) else way, flow.at("exits", name)
            if not re.fullmatch(r"[\w-]+", name) or (name != name.lower() and name.lower() in (CANCEL, *flow.exits)):
                self.faults.add(place, f"'{name}' cannot name an exit: write one word, in small letters")
            elif target := self._find(spec.goto, place, scope):
                label, caller = spec.label or name.replace("_", " ").capitalize(), scope.caller and scope.caller[0]
                exits[name] = Exit(name, self._index[target], label, place, scope.namespace, caller)
        return exits

    def _name_steps(self, top: list[specs.StepSpec]) -> dict[int, str]:
        """A step without an id is named by what it does, so that adding or moving others leaves its name alone."""
        taken: Counter[str] = Counter()
        for spec in each_spec(top):
            if spec.id and (taken[spec.id] or not re.fullmatch(r"[\w-]+", spec.id)):
                self.faults.add(spec.at("id"), f"'{spec.id}' must be one word that no other step has as its id")
            taken[spec.id or ""] += 1
        ids = {}
        for spec in each_spec(top):
            name = default_id(spec)
            taken[name] += spec.id is None
            ids[id(spec)] = spec.id or (name if taken[name] == 1 else f"{name}#{taken[name]}")
        return ids

    def _add_all(self, steps: list[specs.StepSpec], scope: Scope) -> None:
        for spec in steps:
            base = self._base(self._ids[id(spec)], spec, scope)
            self._add(self._step(spec, scope, base), scope)

    def _base(self, name: str, spec: specs.StepSpec, scope: Scope) -> dict[str, Json]:
        index, when = len(self.steps), scope.condition(spec.when, spec.at("when"))
        return {
            "id": _id_in(name, scope),
            "name": scope.namespace.steps + name,
            "was": scope.namespace.earlier(name, spec.was),
            "item": scope.item,
            "namespace": scope.namespace,
            "spec": spec,
            "index": index,
            "after": index + 1,
            "when": when,
            "guard": when,
            "needs": {},
        }

    def _add(self, step: Step, scope: Scope) -> None:
        self.steps.append(step)
        self._scopes.append(scope)
        for field in step.asks:
            field.askers += 1
        for field in step.sets:
            field.setters += (step,)
        self._add_within(step, scope)
        step.after = len(self.steps)

    def _add_within(self, step: Step, scope: Scope) -> None:
        if isinstance(step.spec, specs.EachSpec) and isinstance(step, Group):
            self._unroll(step, step.spec, scope)
        elif isinstance(step.spec, specs.GroupSpec) and isinstance(step, Group):
            self._add_all(step.spec.steps, scope)

    def _unroll(self, step: Group, spec: specs.EachSpec, scope: Scope) -> None:
        if not step.asks or step.asks[0].origin != "list":
            fix = "for a back end's rows, one that is filled with `default_from`"
            self.faults.add(spec.at("each"), f"`each` takes a list (`type: array` with `fields`): {fix}")
            return
        if step.asks[0].item != scope.item:
            self.faults.add(spec.at("each"), "within `each`, another `each` takes a list of the current item's")
            return
        count = step.asks[0]
        step.guard = all_of([when for when in (step.when, count.when) if when])
        index = 0
        while f"{count.path}.{index}" in scope.groups:
            self._add_all(spec.steps, scope.inside(count.path, index))
            index += 1
        if spec.another and (another := self._one(spec.another, spec, "another", scope)):
            if another.item != count.item:
                self.faults.add(spec.at("another"), f"declare '{spec.another}' beside the list that it adds to")
            self.another[another.path] = count.path
            room = index < count.rules.schema["maximum"]
            base = self._base(f"ask {another.own_name}", spec, scope)
            when = Expression(f"len({count.path}) < maxItems", lambda _: room, frozenset([count.path]))
            base["when"] = base["guard"] = when
            self._add(Ask(**base, asks=(another,)), scope)

    def _step(self, spec: specs.StepSpec, scope: Scope, base: dict[str, Json]) -> Step:
        match spec:
            case specs.AskSpec():
                return Ask(**base, asks=self._many(spec.ask, spec, "ask", scope))
            case specs.CallSpec():
                return self._call(spec, scope, base | self._action(spec, scope, retries=0))
            case specs.HttpSpec():
                return self._http(spec, scope, base | self._action(spec, scope, retries=2))
            case specs.ConfirmSpec():
                return self._confirm(spec, scope, base)
            case specs.WidgetSpec():
                return self._widget(spec, scope, base)
            case specs.PersonSpec():
                return self._person(spec, scope, base)
            case specs.WaitSpec():
                text = scope.text(spec.text, spec.at("text"))
                return Wait(**base, **self._results(spec, scope), event=spec.wait, timeout=spec.timeout, text=text)
            case specs.EndSpec():
                return self._end(spec, scope, base)
            case specs.GotoSpec():
                return Goto(**base)
            case specs.EachSpec():
                return Group(**base, asks=self._many([spec.each], spec, "each", scope)[:1])
        return Group(**base)

    def _person(self, spec: specs.PersonSpec, scope: Scope, base: dict[str, Json]) -> Person:
        sets = self._set_one(spec.person, "result", spec, "person", scope)
        sets += self._set_one(spec.record, "result", spec, "record", scope)
        offers = {str(name): label for name, label in spec.outcomes.items()} or dict.fromkeys(OUTCOMES, "")
        if offers.keys().isdisjoint(AGREED):
            self.faults.add(spec.at("outcomes"), f"none of these lets the flow go on: add one of {', '.join(AGREED)}")
        if "refused" in spec.on and "refused" not in offers:
            self.faults.add(spec.at("outcomes"), "`on` has an edge for refused, which is not offered: add it here")
        showing = _showing(spec, scope, self.fields)
        person = Person(**base, **showing, sets=sets, role=spec.role, deadline=spec.deadline, offers=offers)
        if spec.parse_remark:
            person.parse_remark = scope.find_function(spec.parse_remark, spec.at("parse_remark"))
        else:
            # A flow that keeps personal data out of a field must not take it in a remark.
            guarded = (field for field in self.fields.values() if field.spec.parse == "no_personal_data")
            person.parse_remark = next((field.parse for field in guarded), None)
        return person

    def _end(self, spec: specs.EndSpec, scope: Scope, base: dict[str, Json]) -> End:
        result, text = scope.selection(spec.result, spec, "result"), scope.text(spec.text, spec.at("text"))
        final = spec.when is None and any(spec is each for each in self._top)
        end = End(**base, show=result, uses=result, text=text, outcome=spec.end, success=spec.success, final=final)
        if offer := spec.next:
            offer._node = spec._node["next"]
            end.next = Next(offer.flow, offer.label, scope.selection(offer.inputs, offer, "with"))
        return end

    def _confirm(self, spec: specs.ConfirmSpec, scope: Scope, base: dict[str, Json]) -> Confirm:
        sets = self._set_one(spec.confirm, "widget", spec, "confirm", scope)
        if sets and sets[0].rules.schema.get("type") != "boolean":
            self.faults.add(spec.at("confirm"), f"'{spec.confirm}' must have `type: boolean`")
        until = scope.part(spec.confirm, sets[0].path).expression if sets else None
        showing = _showing(spec, scope, self.fields, sets)
        wording = _wording(showing["text"], sets)
        return Confirm(**base, **showing, sets=sets, tool=SUMMARY_TOOL, until=until, wording=wording)

    def _widget(self, spec: specs.WidgetSpec, scope: Scope, base: dict[str, Json]) -> Widget:
        if spec.until and not spec.field:
            self.faults.add(spec.at("until"), "`until` needs a `field` that answers the widget")
        sets = self._set_one(spec.field, "widget", spec, "field", scope)
        until = scope.condition(spec.until, spec.at("until"))
        showing = _showing(spec, scope, self.fields, sets)
        wording = _wording(showing["text"], sets)
        return Widget(**base, **showing, sets=sets, tool=spec.widget, until=until, wording=wording)

    def _many(self, names: list[str], spec: specs.Spec, key: str, scope: Scope) -> tuple[Field, ...]:
        fields = [self.fields[path] for path in scope.paths(names, spec, key).values()]
        if key != "each" and (lists := [field.name for field in fields if field.origin == "list"]):
            fix = "set a plain array, and fill the list with `default_from`" if key == "sets" else ""
            self.faults.add(spec.at(key), f"'{lists[0]}' is a list: {fix or 'go through its items with `each`'}")
        # The name of a group leaves out the named values within it.
        return tuple(field for field in fields if not field.value or field.own_name in names)

    def _one(self, name: str, spec: specs.Spec, key: str, scope: Scope) -> Field | None:
        fields = self._many([name], spec, key, scope)
        if len(fields) > 1:
            self.faults.add(spec.at(key), f"'{name}' has nested fields: name a single one")
        return fields[0] if fields else None

    def _set_one(self, name: str | None, by: Origin, spec: specs.Spec, key: str, scope: Scope) -> tuple[Field, ...]:
        field = self._one(name, spec, key, scope) if name else None
        return (self._set(field, by, spec.at(key)),) if field else ()

    def _set(self, field: Field, by: Origin, place: Place) -> Field:
        if field.origin not in ("answer", "list", by):
            self.faults.add(place, f"'{field.name}' already comes from a {field.origin}: use another field")
        field.origin = by
        return field

    def _results(self, spec: specs.ActionSpec | specs.WaitSpec | specs.SubflowSpec, scope: Scope) -> dict[str, Json]:
        sources = spec.sets if isinstance(spec.sets, dict) else {name: name for name in spec.sets}
        picks = {}
        for name, source in sources.items():
            for field in self._many([name], spec, "sets", scope):
                self._set(field, "result", spec.at("sets"))
                within = field.name.removeprefix(scope.namespace.qualified(name))
                picks[field.path] = tuple(re.findall(r"[^.\[\]]+", source + within))
        return {"sets": tuple(self.fields[path] for path in picks), "picks": picks}

    def _action(self, spec: specs.ActionSpec, scope: Scope, retries: int) -> dict[str, Json]:
        if spec.once and (spec.pure or spec.expires):
            self.faults.add(spec.at("once"), "a `once` step has a side effect for good: remove `pure` and `expires`")
        if spec.unique and not spec.once:
            self.faults.add(spec.at("unique"), "`unique` is for a step that cannot be undone: add `once: true`")
        inputs = scope.selection(spec.inputs, spec, "with")
        return self._results(spec, scope) | {
            "inputs": inputs,
            "uses": _binding(inputs),
            "unique": scope.selection(spec.unique, spec, "unique"),
            "timeout": spec.timeout,
            "retries": retries if spec.retries is None else spec.retries,
            "recover": spec.recover,
            "pure": spec.pure,
            "once": spec.once,
            "expires": spec.expires,
        }

    def _call(self, spec: specs.CallSpec, scope: Scope, base: dict[str, Json]) -> Function:
        function = scope.find_function(spec.call, spec.at("call"))
        if function:
            check_parameters(spec, function, base["inputs"], self.faults)
        base["uses"] = _with_unique(base["uses"], base["unique"])
        return Function(**base, function=function or dict)

    def _http(self, spec: specs.HttpSpec, scope: Scope, base: dict[str, Json]) -> Http:
        place, request = spec.at("http"), _REQUEST.fullmatch(spec.http.strip())
        if not request:
            self.faults.add(place, "write a method and an address, such as POST ${SHOP_URL}/orders")
        method, address = request.groups() if request else ("GET", "")
        bare = ENVIRONMENT.sub("ENV", address)
        if "{" in bare.replace("://", "").partition("/")[0] or "{" in bare.partition("?")[2]:
            self.faults.add(place, "a {path} may only stand in the URL's path: use `query` for parameters")
        if method.upper() == "GET" and spec.inputs:
            self.faults.add(spec.at("with"), "a GET has no body: use `query`")
        for name, value in spec.headers.items():
            if any(scope.concrete(each) in self.fields for each in PLACEHOLDER.findall(ENVIRONMENT.sub("", value))):
                self.faults.add(
                    spec.at("headers", name), "a header cannot hold an answer: send it in `with` or `query`"
                )
        slots = text.slots if (text := scope.text(bare, place)) else Selection()
        query = scope.selection(spec.query, spec, "query")
        base["uses"] = _binding(base["inputs"], _marked("url", slots), _marked("query", query))
        base["uses"] = _with_unique(base["uses"], base["unique"])
        base["is_form"] = is_form(spec, self.faults)
        base["restricted"] = frozenset(
            each.name for each in slots if each.path and is_restricted(self.fields[each.path])
        )
        return Http(**base, method=method.upper(), url=Text(address, slots, place), query=query, headers=spec.headers)

    def _link(self, step: Step, scope: Scope) -> None:
        spec = step.spec
        for name, when in (spec.needs if isinstance(spec.needs, dict) else dict.fromkeys(spec.needs)).items():
            if needed := self._find(name, spec.at("needs"), scope):
                step.needs[needed] = scope.condition(when, spec.at("needs", name))
        if isinstance(spec, specs.GotoSpec):
            self._edge(step, "goto", spec, spec.at("goto"), scope)
        elif isinstance(spec, specs.BranchingSpec) and not isinstance(spec, specs.SubflowSpec):
            pattern, allowed = step.outcomes
            if isinstance(spec, specs.ActionSpec):
                pattern += f"|{DUPLICATE}" if spec.unique else ""
                allowed += f", or {DUPLICATE} with `unique`" if DUPLICATE in spec.on else ""
            for name, edge in spec.on.items():
                if not re.fullmatch(pattern, name):
                    self.faults.add(spec.at("on", name), f"this step cannot end in '{name}': use {allowed}")
                self._edge(step, name, edge, spec.at("on", name), scope)

    def _edge(self, step: Step, name: str, spec: specs.EdgeSpec | str, place: Place, scope: Scope) -> None:
        edge = specs.EdgeSpec(goto=spec) if isinstance(spec, str) else spec
        paths, steps = self._forgotten(edge, scope)
        if any(self.fields[path].origin == "host" for path in paths):
            self.faults.add(place, "a value from the host is fixed for the session: remove it from `forget`")
        if paths and not steps and all(self.fields[path].value for path in paths):
            self.faults.add(place, "a `value` cannot be forgotten: name what it is worked out from")
        if target := self._find(edge.goto, place, scope):
            index = self._index[target]
            back = index <= step.index
            id, text = f"{step.id}>{name}", scope.text(edge.text, place)
            step.edges[name] = Edge(id, name, index, back, tuple(paths), tuple(steps), edge.max, text, place)
            if back and not edge.forget:
                self.faults.add(place, "this jump leads back and would never pause: `forget` an answer or a result")
            elif edge.max and not edge.forget:
                self.faults.add(place, "`max` counts how often an edge forgets: add `forget`, or remove it")

    def _forgotten(self, edge: specs.EdgeSpec, scope: Scope) -> tuple[list[str], list[str]]:
        """The paths and the steps that an edge names. A sub-flow's step stands for all of that flow."""
        paths: list[str] = []
        steps: list[str] = []
        for name in edge.forget:
            found = self._find(name, None, scope)
            step = self.steps[self._index[found]] if found else None
            if isinstance(step, Subflow):
                steps += [each.id for each in self.steps[step.index : step.after] if not each.is_implied]
                paths += [field.path for each in self.steps[step.index : step.after] for field in each.asks + each.sets]
            elif step and not scope.is_path(name):
                steps.append(step.id)
            elif scope.paths([name], edge, "forget"):
                paths += scope.under(name).values()
        setters = (setter for path in paths for setter in self.fields[path].setters)
        return paths, steps + [setter.id for setter in setters if not setter.is_implied]

    def _find(self, name: str, place: Place | None, scope: Scope) -> str | None:
        """A step of the same flow: of this item, or else of the nearest scope around it."""
        own = {step.id: step for step in self.steps if step.namespace is scope.namespace} if place else self._index
        name_here = scope.namespace.steps + name
        ids = [f"{name_here}@{item.path}" for item in scope.item.chain] if scope.item else []
        found = next((id for id in (*ids, name_here) if id in own), None)
        if place and not found:
            names = (scope.namespace.own_step(id) for id in own)
            self.faults.add(place, unknown("step", name, filter(str.isidentifier, names)))
        return found


def default_id(spec: specs.StepSpec) -> str:
    verb = next(verb for verb, kind in specs.STEPS.items() if type(spec) is kind)
    subject = getattr(spec, verb)
    if verb in ("call", "http", "confirm", "widget", "person", "wait", "flow", "end"):
        return str(subject)
    return verb if verb == "steps" else f"{verb} {' '.join(subject) if verb == 'ask' else subject}"


def _id_in(name: str, scope: Scope) -> str:
    name = scope.namespace.steps + name
    return f"{name}@{scope.item.path}" if scope.item else name


def _showing(
    spec: specs.ShowingSpec, scope: Scope, fields: dict[str, Field], answered: Sequence[Field] = ()
) -> dict[str, Json]:
    """Consent is bound to all that the person reads: rows, placeholders, choices' labels and currencies."""
    show, text = scope.selection(spec.show, spec, "show"), scope.text(spec.text, spec.at("text"))
    slots = {part.name: part for each in _own_texts(text, answered) for part in each.slots}
    in_text = Selection(part for part in slots.values() if not part.expression.reads <= show.reads)
    shown = [fields[part.path] for part in (*show, *in_text) if part.path]
    choices = [(field.path, rules.choices) for field in shown for rules in field.choosing if rules.choices]
    labels = Selection(Part(f"label:{index}", _label(*each), None) for index, each in enumerate(choices))
    within = [fields[path] for path in sorted((show.reads | in_text.reads) - {field.path for field in shown})]
    return {"show": show, "text": text, "uses": _binding(show, in_text, labels, *_written_with(shown, within, show))}


def _written_with(shown: list[Field], within: list[Field], show: Selection) -> tuple[Selection, Selection]:
    """The currencies and the labels' placeholders of the fields that are shown, or lie within a total or a group."""
    units = [field.currency for field in shown if field.currency and not field.currency.reads <= show.reads]
    bound = show.reads.union(*(each.reads for each in units))
    units += [field.currency for field in within if field.currency and not field.currency.reads <= bound]
    slots = [part for field in shown + within for text in field.templates.values() for part in text.slots]
    return (
        Selection(Part(f"currency:{index}", each, None) for index, each in enumerate(units)),
        Selection(Part(f"slot:{index}", part.expression, None) for index, part in enumerate(slots)),
    )


def _own_texts(text: Text | None, answered: Sequence[Field]) -> list[Text]:
    questions = [rules.question for field in answered for rules in (field.rules, *field.cases)]
    return [each for each in (text, *questions) if each]


def _wording(text: Text | None, answered: Sequence[Field]) -> str:
    """Without the placeholders' names: their values are bound already, and a rename changes nothing that is read."""
    sources = [PLACEHOLDER.sub("{}", each.source) for each in _own_texts(text, answered)]
    return digest(sources, 6) if sources else ""


def _label(path: str, choices: Expression) -> Expression:
    """The person saw a choice's label, and a back end may give the same value another one tomorrow."""

    def evaluate(values: Values) -> Json:
        chosen = set(map(key_of, _as_list(values[path])))
        pairs = [value_and_label(row) for row in rows(choices.evaluate(values)) if isinstance(row, dict)]
        return [label for value, label in pairs if key_of(value) in chosen] or None

    return Expression(path, evaluate, frozenset([path]))


def _as_list(value: Json) -> list[Json]:
    return value if isinstance(value, list) else [value]


def _marked(mark: str, selection: Selection) -> Selection:
    return Selection(part._replace(name=f"{mark}:{part.name}") for part in selection)


def _with_unique(uses: Selection, unique: Selection) -> Selection:
    """A run is bound to the values that it is unique by, also where it does not send them."""
    sent = {part.path for part in uses if part.path}
    return Selection([*uses, *_marked("unique", Selection(part for part in unique if part.path not in sent))])


def _binding(*selections: Selection) -> Selection:
    """Changing the language voids no confirmation and repeats no step."""
    return Selection(part for selection in selections for part in selection if part.path != LOCALE)
