"""What `today` and `now` are for each field and step, so that waiting alone withdraws nothing.

A session's `today` is the day of its last turn. When that day moves on, all that was settled keeps its own day, for as
long as the values that it read stay the same. In a flow that reads `now`, each of these days is a whole date-time.
"""

from collections.abc import Iterable

from heelwork.engine.digests import first_name
from heelwork.engine.session import Session
from heelwork.flow.expressions import UNDECIDED, Values
from heelwork.flow.model import Field, Step
from heelwork.flow.scope import NOW, TODAY
from heelwork.payloads import Json, canonical, digest


def of_field(session: Session, field: Field, answers: Values, values: Values) -> str:
    """The name under which a field's day is kept."""
    if session.days and (held := of_held(session, field, answers.get(field.path))) in session.days:
        return held
    reads = field.needs - {field.owner}
    if field.origin == "list":
        reads = reads.union(*(check.that.reads for check in field.rules.checks))
    return _name([first_name(session.aliases, field.name), answers.get(field.path)], reads, values)


def of_held(session: Session, field: Field, answer: Json) -> str:
    """The name for an answer that waits for its rules. It keeps its day whatever they turn out to be."""
    return digest(["held", first_name(session.aliases, field.name), answer], 9)


def of_step(session: Session, step: Step, values: Values) -> str:
    """The name under which a step's day is kept."""
    reads = step.uses.reads | step.guard.reads if step.guard else step.uses.reads
    own = {field.path for field in step.sets}
    return _name(session.aliases.get(f"step {step.name}", f"step {step.name}"), reads - own, values)


def day(session: Session, name: str) -> str:
    return session.days.get(name) or session.moment or session.today


def clock(session: Session, name: str = "") -> dict[str, Json]:
    """`today` and `now` for a field or a step, or else for the session. A bare day is older than the flow's `now`."""
    when = day(session, name)
    return {TODAY: when[:10], NOW: when if when[10:] else f"{when}T00:00:00Z"}


def _name(subject: Json, reads: Iterable[str], values: Values) -> str:
    read = [None if values.get(path) is UNDECIDED else values.get(path) for path in reads]
    return digest([subject, sorted(read, key=canonical)], 9)
