"""What stands in for a step's action, as a dialogue writes it and as the engine takes it."""

from heelwork.engine.effects import Done, Failed, Outcome, Refused
from heelwork.flow.language import fill
from heelwork.flow.model import DUPLICATE, Step
from heelwork.flow.step_kinds import Function
from heelwork.payloads import Json

REAL = "$real"
_FORMS = "{$fails: timeout|error|unavailable|duplicate|503}, {$refuses: {field: message}}, {$returns: answer} or $real"


def is_computation(step: Step) -> bool:
    """Whether it really runs when it has no stub: it has no side effect, and sends no request."""
    return isinstance(step, Function) and step.pure


def sequence(stub: Json) -> list[Json]:
    return list(stub) if isinstance(stub, list) else [stub]


def outcome_of(stub: Json) -> Outcome:
    """Raises ValueError for a directive that does not exist. A failure stands for all of a turn's attempts."""
    keys = list(stub) if isinstance(stub, dict) else [stub]
    if not any(isinstance(key, str) and key.startswith("$") for key in keys):
        return Done(stub)
    match stub if len(keys) == 1 else None:
        case {"$returns": answer}:
            return Done(answer)
        case {"$fails": "timeout"}:
            return Failed("timed out", passing=True, is_last=True)
        case {"$fails": "error"}:
            return Failed("failed", code="flow_failed")
        case {"$fails": "unavailable"}:
            return Failed("could not reach its back end", definite=True, passing=True, is_last=True)
        case {"$fails": "duplicate"}:
            return Failed("was sent before", definite=True, code=DUPLICATE)
        case {"$fails": int(status)} if 300 <= status < 600:
            return Failed.of_status(status)._replace(is_last=True)
        case {"$refuses": dict(refusal)} if len(refusal) == 1:
            ((field, message),) = refusal.items()
            return Refused(field, str(message))
    raise ValueError(f"a stub is an answer, or one of {_FORMS}")


def stub_of(outcome: Outcome) -> Json:
    match outcome:
        case Refused(field, message, values):
            return {"$refuses": {field: fill(message, values)}}
        case Failed() if outcome.code == DUPLICATE:
            return {"$fails": DUPLICATE}
        case Failed():
            kind = "unavailable" if outcome.definite else "error" if outcome.code == "flow_failed" else "timeout"
            return {"$fails": outcome.status or kind}
    is_plain = isinstance(outcome.answer, dict) and not any(key.startswith("$") for key in outcome.answer)
    return outcome.answer if is_plain else {"$returns": outcome.answer}
