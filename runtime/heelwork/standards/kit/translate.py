"""A pack's verbs as fields and steps.

Every check and every tool is either enforced by the flow, or named in a step that waits for a person.
"""

import json
from collections.abc import Iterator

from heelwork.standards.kit import schemas
from heelwork.standards.kit.outline import Outline
from heelwork.standards.kit.pack import Noun, Output, Pack, Param, Slot, Task
from heelwork.standards.kit.prose import for_models, for_people, identifier, line, statements

REVIEWER = "reviewer"
_TOOL = "filter_service_directory"
_SECONDS = "max_elapsed_seconds"
_NEEDS, _DIRECTORY, _DAYS = "service_needs", "directory", "verify_after_days"


def translate(pack: Pack) -> Outline:
    flow = Outline(pack)
    for number, task in enumerate(pack.tasks, 1):
        flow.sections[f"{number}. {task.verb.slug}"] = []
        _Verb(flow, task).write()
    people = [step for step in flow.steps if "person" in step]
    flow.sections["The end"] = []
    flow.add(end="done", needs=[step["person"] for step in people], result=flow.drafts)

    flow.notes += map(line, [*_order_notes(pack.tasks), *_left_out(pack)])
    if pack.rules or pack.source.boundaries:
        flow.notes.append("The pack's rules and boundaries are stated in the flow's description, and not enforced.")
    if people:
        flow.notes.append(f"Roles that need a person's key: {', '.join(sorted({step['role'] for step in people}))}.")
    return flow


def _order_notes(tasks: list[Task]) -> Iterator[str]:
    """A flow takes one step at a time, where `follows` would let tasks go on side by side."""
    if not any(task.verb.follows for task in tasks):
        return
    behind: dict[str, set[str]] = {}
    for verb in (task.verb for task in tasks):
        needed = set(verb.follows).union(*(behind.get(name, ()) for name in verb.follows))
        if absent := [name for name in verb.follows if name not in behind]:
            yield f"{verb.slug}: not enforced: it follows {', '.join(absent)}, which this flow does not have."
        if others := [name for name in behind if name not in needed and name != verb.slug]:
            fix = "if it is urgent, move its steps up, or give it a flow of its own"
            yield f"{verb.slug}: it waits behind {', '.join(others)}, though `follows` does not ask for that: {fix}."
        behind[verb.slug] = needed


def _left_out(pack: Pack) -> Iterator[str]:
    kit, used = pack.kit, {name for task in pack.tasks for name in (task.verb.slug, *task.verb.pinned)}
    used.update(noun.slug for task in pack.tasks for noun in _general_skills(pack, task))
    offered = [*kit.skills, *kit.tools, *kit.files, kit.checklist, *(verb.slug for verb in pack.source.verbs)]
    offered += [each.title or each.guidance for each in kit.step_map if not each.verb]
    if left_out := [name for name in offered if name and name not in used]:
        yield f"Left out, since the pack's own flow does not use them: {', '.join(left_out)}."


def _general_skills(pack: Pack, task: Task) -> list[Noun]:
    """A skill of the kit that no verb pins is the agent's throughout."""
    unpinned = set(pack.kit.skills).difference(*(each.verb.pinned for each in pack.tasks))
    return [noun for slug, noun in pack.nouns.items() if slug in unpinned and not task.is_human]


class _Verb:
    def __init__(self, flow: Outline, task: Task) -> None:
        self.flow, self.task, self.verb = flow, task, task.verb
        # What another pack holds cannot be seen from here, so it may be a tool.
        pinned = [
            flow.pack.nouns.get(name) or Noun.model_construct(slug=name, role="tool", value={})
            for name in task.verb.pinned
        ]
        self.tools = [noun for noun in pinned if noun.role in ("tool", "code") or "input_schema" in noun.value]
        self.reading = [noun for noun in pinned if noun not in self.tools] + _general_skills(flow.pack, task)
        self.checks = {check.id for check in task.verb.acceptance}
        self.parse = "no_personal_data" if "no-personal-data" in self.checks else None
        self.seconds = task.verb.bounds.get(_SECONDS)
        self.bounds = {name: limit for name, limit in task.verb.bounds.items() if name != _SECONDS or not task.is_human}
        """Those that the flow can only state. A person's time becomes a deadline."""
        self.inputs: dict[str, str] = {}
        self.options: str | None = None

    def write(self) -> None:
        known = set(self.flow.fields)
        self.inputs = {slot.name: self.slot(slot) for slot in self.verb.slots}
        self.inputs |= {name: self.param(name, param) for name, param in self.verb.params.items()}
        fields = self.flow.fields
        if asked := [name for name in fields if name not in known and "default" not in fields[name]]:
            self.flow.add(ask=asked)
        results = [name for tool in self.tools for name in self.run(tool)]
        outputs = self.decide(results) if self.task.is_human else self.draft(results)
        self.review(outputs, {"matches-template", "no-personal-data", "person-submits", *self.enforce(outputs)})
        if self.advice():
            self.note("its template's rules are stated to whoever does the work, and not enforced")
        for name in self.bounds:
            self.note(f"the bound {name} is stated to whoever does the work, and not enforced")

    def slot(self, slot: Slot) -> str:
        feeds, has_tool = self.flow.feeds, any(tool.value.get("name") == _TOOL for tool in self.tools)
        if slot.name in feeds:
            if slot.required:
                self.flow.fields[feeds[slot.name]].pop("optional", None)
            return feeds[slot.name]
        if slot.name == _NEEDS and (has_tool or "needs-only-input" in self.checks):
            rules = schemas.SERVICE_NEEDS
        elif slot.name == _DIRECTORY and has_tool:
            rules = schemas.DIRECTORY
        elif slot.many:
            rules = {"parse": "as_texts"} | schemas.several({"type": "string"}, slot.max)
        else:
            rules = {"parse": "as_text"}
        question = _question(slot.name, slot.description)
        feeds[slot.name] = self.flow.declare(slot.name, rules, question=question, optional=not slot.required)
        return feeds[slot.name]

    def param(self, name: str, param: Param) -> str:
        """Verbs that declare a parameter alike share it."""
        if shared := next((field for *declared, field in self.flow.params if declared == [name, param]), None):
            return shared
        rules = schemas.keywords(param.rules, schemas.type_of(param.default) or "string")
        if param.default is None:
            question = _question(name, param.description)
            field = self.flow.declare(name, rules, question=question, optional=not param.required)
        else:
            field = self.flow.declare(name, rules | {"default": param.default}, hint=for_models(param.description))
        self.flow.params.append((name, param, field))
        return field

    def given(self, name: str, like: schemas.Schema) -> str | None:
        """The field of this input, if it is sure to have a value, and has these rules."""
        field = self.flow.fields.get(self.inputs.get(name, ""), {})
        return self.inputs[name] if field and "optional" not in field and like.items() <= field.items() else None

    def run(self, tool: Noun) -> list[str]:
        """Returns the fields that hold its results."""
        flow, name = self.flow, line(tool.value.get("name", tool.slug))
        needs, rows = self.given(_NEEDS, schemas.SERVICE_NEEDS), self.given(_DIRECTORY, schemas.DIRECTORY)
        if name == _TOOL and needs and rows:
            sets = {flow.declare(key, rules): key for key, rules in schemas.FOUND.items()}
            days = self.given(_DAYS, {"type": "integer"})
            inputs = {"with": {_NEEDS: needs, "rows": rows} | ({_DAYS: days} if days else {})}
            flow.add(call=_TOOL, pure=True, timeout=self.seconds, **inputs, sets=sets)
            self.options = next(iter(sets))
            flow.sheets.append(self.options)
            return list(sets)
        step = flow.name(f"run {name}")
        result = flow.declare(f"{step} result", {"type": "string"}, optional=True, parse=self.parse)
        text = for_people(
            f"The tool {name} has no implementation here. A person does its work, and hands in the result.",
            tool.value.get("description", ""),
        )
        flow.add(person=step, role=REVIEWER, deadline=self.seconds, show=self.shown(), record=result, text=text)
        self.note(f"the tool {name} has no implementation, so it goes to a person at {step}")
        return [result]

    def draft(self, results: list[str]) -> list[str]:
        flow, outputs = self.flow, []
        rests_on = [*self.inputs.values(), *results]
        if results:
            flow.add(widget="show_tool_results", show=results)
        for output in self.verb.produces:
            template = flow.pack.templates[output.template]
            example = "" if template.example is None else f"An example: {json.dumps(template.example)}"
            hint = for_models(template.describes, *template.advice, *self.guidance(), example)
            rules = schemas.keywords(self.schema(output), "object")
            keys = {"question": for_people(self.verb.title), "hint": hint, "resets_with": rests_on, "parse": self.parse}
            flow.feeds[output.name] = flow.declare(output.name, rules, **keys)
            outputs.append(flow.feeds[output.name])
        flow.add(ask=outputs)
        flow.drafts += outputs
        return outputs

    def decide(self, results: list[str]) -> list[str]:
        flow, each = self.flow, {output.name: self.schema(output) for output in self.verb.produces}
        whole = next(iter(each.values())) if len(each) == 1 else schemas.closed(each, list(each))
        step, rules = flow.name(self.verb.slug), schemas.keywords(whole, "object")
        record = flow.declare(f"{step} record", rules, parse=self.parse)
        if schemas.states_outcome(rules):
            agrees = f"{record}.outcome == {step} or {step} == 'refused'"
            flow.fields[record]["check"] = {"that": agrees, "message": "Its outcome must be that of the decision."}
        flow.feeds |= dict.fromkeys(each, record)
        flow.add(
            person=step,
            role=identifier(self.task.actor or "person").replace("_", "-"),
            deadline=self.seconds,
            # A decision lapses only with what it showed, so one without inputs shows the drafts so far.
            show=self.shown(*results, *([] if self.verb.slots else flow.drafts), *flow.sheets),
            record=record,
            text=for_people(self.verb.title, *self.guidance(), *self.advice()),
        )
        return [record]

    def enforce(self, outputs: list[str]) -> list[str]:
        """The checks that hold only for verbs of a certain shape. The same id on another shape goes to a person."""
        drafts = {name: self.flow.fields[name] for name in outputs}
        enforced = []
        if self.given(_NEEDS, schemas.SERVICE_NEEDS):
            enforced.append("needs-only-input")
        if all(schemas.fixes(rules, "consent_line") for rules in drafts.values()):
            enforced.append("consent-line")
        days = self.given(_DAYS, {"type": "integer"})
        listings = [name for name, rules in drafts.items() if schemas.lists_dated_options(rules)]
        if "verify-first-marked" in self.checks and days and listings and not self.task.is_human:
            enforced.append("verify-first-marked")
            for name in listings:
                inputs = {"draft": name, _DAYS: days} | ({"found": self.options} if self.options else {})
                self.flow.add(call="verify_first_marked", pure=True, timeout=self.seconds, **{"with": inputs})
        return enforced

    def review(self, outputs: list[str], enforced: set[str]) -> None:
        checks = [check for check in self.verb.acceptance if check.id not in enforced or check.method == "judgment"]
        if not checks and self.verb.review != "distinct_reviewer":
            return
        step = self.flow.name(f"review {self.verb.slug}")
        text = for_people(f"A person reviews this: {self.verb.title}", *(f"{each.id}: {each.check}" for each in checks))
        self.flow.add(person=step, role=REVIEWER, deadline=self.seconds, show=self.shown(*outputs), text=text)
        for check in checks:
            reason = "takes judgment" if check.method == "judgment" else "has no implementation"
            self.note(f"the check {check.id} {reason}, so it goes to a person at {step}")

    def schema(self, output: Output) -> schemas.Schema:
        rules = self.flow.pack.templates[output.template].rules
        return rules if output.max == 1 else schemas.several(rules, output.max)

    def shown(self, *more: str) -> list[str]:
        return list(dict.fromkeys([*self.inputs.values(), *more]))

    def guidance(self) -> list[str]:
        bounds = [f"Keep to {name}: {json.dumps(limit)}." for name, limit in self.bounds.items()]
        pinned = [text for noun in self.reading for text in _sentences(noun)]
        return [self.task.guidance, *self.verb.steps, *pinned, *bounds]

    def advice(self) -> list[str]:
        templates = dict.fromkeys(output.template for output in self.verb.produces)
        return [rule for name in templates for rule in self.flow.pack.templates[name].advice]

    def note(self, text: str) -> None:
        self.flow.notes.append(f"{self.verb.slug}: {text}.")


def _question(name: str, description: str) -> str:
    return for_people(description) or f"Give the {identifier(name).replace('_', ' ')}."


def _sentences(noun: Noun) -> list[str]:
    """What a pinned skill, checklist or file tells its reader. One of another shape is given whole."""
    value = noun.value
    never = [f"Never: {each}" for each in statements(value.get("refuses"))]
    told = [*statements(value.get("instructions")), *never, *statements(value.get("items"))]
    if spec := statements(value.get("spec")):
        told += [noun.title, *statements(value.get("summary")), *spec]
    return told or statements(value)
