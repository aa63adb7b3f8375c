"""Compiles a sub-flow's steps into the one list, under its namespace, so that the engine meets no second flow."""

from collections.abc import Sequence

from heelwork.flow import spec as specs
from heelwork.flow.compiled import Exit
from heelwork.flow.faults import Faults, unknown
from heelwork.flow.model import LOCALE, MEMORY, Edge, Field, Selection, Step
from heelwork.flow.passing import Memory, gathered, passed
from heelwork.flow.paths import without
from heelwork.flow.scope import Scope
from heelwork.flow.step_kinds import Ask, End, Group, Remembering, Return, Subflow
from heelwork.flow.steps import StepCompiler
from heelwork.payloads import Json


class InliningCompiler(StepCompiler):
    def exits(self, flow: specs.FlowSpec, scope: Scope) -> dict[str, Exit]:
        """With those of its sub-flows, unless a flow around them has one of the same name."""
        exits = super().exits(flow, scope)
        for step, at in zip(self.steps, self._scopes, strict=True):
            if isinstance(step, Subflow) and (linked := _use_of(step)[1]).flow.exits:
                outer = {each.name for each in exits.values() if each.applies_at(step)}
                own = super().exits(linked.flow, at.entering(linked.namespace, step))
                exits |= {f"{step.id}>{name}": each for name, each in without(own, outer).items()}
        return exits

    def _step(self, spec: specs.StepSpec, scope: Scope, base: dict[str, Json]) -> Step:
        if isinstance(spec, specs.SubflowSpec):
            # Without a link, it stands in an `each` that is at fault itself.
            return self._subflow(spec, scope, base) if spec._linked else Group(**base)
        step = super()._step(spec, scope, base)
        if scope.caller and isinstance(step, End):
            return self._return(scope, base | {"text": step.text}, step.outcome, step.show)
        if scope.caller and isinstance(step, Ask):
            step.asks = tuple(field for field in step.asks if field not in scope.caller[0].sets)
        return step

    def _add_within(self, step: Step, scope: Scope) -> None:
        if isinstance(step, Subflow):
            self._inline(step, scope)
        else:
            super()._add_within(step, scope)

    def _link(self, step: Step, scope: Scope) -> None:
        super()._link(step, scope)
        if isinstance(step, Subflow):
            self._link_returns(step, scope)

    def _subflow(self, spec: specs.SubflowSpec, scope: Scope, base: dict[str, Json]) -> Subflow:
        assert spec._linked
        inner, given = scope.entering(spec._linked.namespace), scope.selection(spec.inputs, spec, "with")
        fields = self._many([name for name in spec.inputs if name != LOCALE], spec, "with", inner)
        passes = passed(given, {field.path: field.own_name.split(".") for field in fields})
        sets = tuple(self._set(self.fields[part.name], "result", spec.at("with")) for part in passes)
        return Subflow(**base, sets=sets, passes=passes, uses=passes)

    def _inline(self, step: Subflow, scope: Scope) -> None:
        """With `remember`, the flow's steps stand between a look-up that can return at once, and a step that keeps."""
        spec, linked = _use_of(step)
        inner = scope.entering(linked.namespace, step)
        self._ids |= self._name_steps(linked.flow.steps)
        if spec.remember:
            self._add(self._remembering("recall", step, inner), inner)
            self._add(self._return(inner, self._implied("remembered", spec, inner), "", Selection()), inner)
        self._add_all(linked.flow.steps, inner)
        if spec.remember:
            self._add(self._remembering("keep", step, inner), inner)

    def _implied(self, name: str, spec: specs.SubflowSpec, scope: Scope) -> dict[str, Json]:
        bare = specs.StepSpec()
        bare._node = spec._node
        return self._base(f"({name})", bare, scope) | {"is_implied": True}

    def _remembering(self, name: str, caller: Subflow, scope: Scope) -> Remembering:
        (spec, linked), memory = _use_of(caller), self.fields[scope.concrete(MEMORY)]
        given = [scope.part(field.own_name, field.path) for field in caller.sets]
        given += [scope.part(path, path) for path in self.fields if path.partition(".")[0] in linked.hosted]
        kept = [scope.part("memory", memory.path)] if name == "keep" else []
        inputs = Selection([gathered("given", Selection(given)), *kept])
        sets = () if kept else (self._set(memory, "result", spec.at("remember")),)
        return Remembering(
            **self._implied(name, spec, scope),
            inputs=inputs,
            uses=inputs,
            sets=sets,
            picks={memory.path: ("memory",)},
            timeout=0,
            retries=0,
            pure=True,
            recover=True,
            of=f"{spec.flow} {linked.version}",
            seconds=spec.remember or 0,
        )

    def _return(self, scope: Scope, base: dict[str, Json], outcome: str, result: Selection) -> Return:
        """Until all is linked, it `uses` the whole result."""
        assert scope.caller
        (spec, _), outer = _use_of(scope.caller[0]), scope.caller[1]
        sets = self._results(spec, outer)["sets"]
        if spec.remember and outcome:
            sets += (self.fields[scope.concrete(MEMORY)],)
        return Return(**base, sets=sets, uses=result, outcome=outcome)

    def _link_returns(self, caller: Subflow, scope: Scope) -> None:
        (spec, linked), body = _use_of(caller), self.steps[caller.index + 1 : caller.after]
        returns = [step for step in body if isinstance(step, Return) and step.namespace is linked.namespace]
        results, outcomes = self._results(spec, scope), [step.outcome for step in returns if not step.is_implied]
        memory = self._memory(scope.entering(linked.namespace))
        for step in returns:
            step.passes = passed(step.uses, results["picks"])
            if spec.remember and not step.is_implied:
                step.passes = Selection([*step.passes, memory.made_by(step.outcome, step.uses)])
            if edge := spec.on.get(step.outcome):
                self._edge(step, step.outcome, edge, spec.at("on", step.outcome), scope)
            below = caller.after - bool(spec.remember and not step.is_implied)
            step.edges[""] = Edge(f"{step.id}>", "", below, False, (), (), None, None, step.place)
            for each in step.edges.values():
                each.text = each.text or step.text
            step.uses, step.text = step.passes, None
        _check_returns(spec, outcomes, results["sets"], returns, self.faults)
        if spec.remember:
            returns[0].passes = returns[0].uses = memory.results(results["picks"])
            returns[0].guard = body[-1].guard = memory.fits(results["picks"], results["sets"], spec.on)

    def _memory(self, scope: Scope) -> Memory:
        """A private answer is left out: the digest of a short code would give it away."""
        path = scope.concrete(MEMORY)
        prefix = path.removesuffix(MEMORY)
        own = (field for field in self.fields.values() if field.path.startswith(prefix) and field.origin == "answer")
        return Memory(path, {field.path.removeprefix(prefix): field.path for field in own if not field.private})


def _use_of(step: Step) -> tuple[specs.SubflowSpec, specs.Linked]:
    assert isinstance(step.spec, specs.SubflowSpec) and step.spec._linked
    return step.spec, step.spec._linked


def _check_returns(
    spec: specs.SubflowSpec, outcomes: list[str], sets: Sequence[Field], returns: list[Return], faults: Faults
) -> None:
    for name in spec.on.keys() - outcomes:
        faults.add(spec.at("on", name), unknown("outcome", name, outcomes, f"'{spec.flow}' has no such end"))
    for end in (step.spec for step in returns if isinstance(step.spec, specs.EndSpec)):
        if end.success is False and end.end not in spec.on:
            problem = f"this flow would go on after '{spec.flow}' has failed with '{end.end}'"
            faults.add(spec.at("flow"), f"{problem}: add `on: {{{end.end}: STEP}}`")
    given = {part.name for step in returns for part in step.passes}
    for field in (field for field in sets if field.path not in given):
        fix = "add it to one's `result`, or map the field to a name that is there"
        faults.add(spec.at("sets"), f"no end of '{spec.flow}' gives '{field.own_name}': {fix}")
