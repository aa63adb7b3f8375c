"""What `today` is for each field and step, so that waiting alone withdraws nothing.

A session's `today` is the day of its last turn. When that day moves on, all that was settled keeps its own day, for as
long as the values that it read stay the same.
"""

from collections.abc import Iterable

from heelwork.engine.digests import first_name
from heelwork.engine.session import Session
from heelwork.flow.expressions import UNDECIDED, Values
from heelwork.flow.model import Field, Step
from heelwork.payloads import Json, canonical, digest


def of_field(session: Session, field: Field, answers: Values, values: Values) -> str:
    """The name under which a field's day is kept."""
    return _name(
        [first_name(session.aliases, field.name), answers.get(field.path)], field.needs - {field.owner}, values
    )


def of_step(session: Session, step: Step, values: Values) -> str:
    """The name under which a step's day is kept."""
    reads = step.uses.reads | step.guard.reads if step.guard else step.uses.reads
    own = {field.path for field in step.sets}
    return _name(session.aliases.get(f"step {step.name}", f"step {step.name}"), reads - own, values)


def day(session: Session, name: str) -> str:
    return session.days.get(name, session.today)


def _name(subject: Json, reads: Iterable[str], values: Values) -> str:
    read = [None if values[path] is UNDECIDED else values[path] for path in reads]
    return digest([subject, sorted(read, key=canonical)], 9)
