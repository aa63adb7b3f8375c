"""Which of the steps beyond a pause can still be taken, by what is known so far."""

from collections.abc import Callable, Iterator

from heelwork.flow.compiled import Flow
from heelwork.flow.expressions import Values
from heelwork.flow.model import Step


def ahead(
    flow: Flow, stop: Step, values: Values, blocks: Callable[[Step], bool] | None = None
) -> Iterator[tuple[Step, bool]]:
    """Each step from `stop` on, with whether it can be taken. No way leads through a step that `blocks`."""
    possible = {stop.index}
    for step in flow.steps[stop.index :]:
        if step.index not in possible:
            yield step, False
            continue
        holds = True if step is stop or step.guard is None else step.guard.evaluate(values)
        if holds is not True:
            possible.add(step.after)
        yield step, holds is not False
        if holds is False or (blocks and blocks(step)):
            continue
        for edge in step.edges.values():
            possible.add(edge.target)
        if not step.leaves_for_good:
            possible.add(step.index + 1)
