"""A session's history, for its caller and for support."""

from datetime import UTC, datetime

from heelwork.engine.session import PastTurn, Session
from heelwork.flow.compiled import Flow
from heelwork.flow.paths import without_indexes
from heelwork.payloads import Json, copied


def turns(flow: Flow, session: Session) -> list[dict[str, Json]]:
    """A value is shown only while the flow still has its field, and has not made it private."""
    public = {without_indexes(field.path) for field in flow.fields.values() if not field.private}
    return [_described(turn, public) for turn in session.history]


def _described(turn: PastTurn, public: set[str]) -> dict[str, Json]:
    values = {path: value for path, value in turn.taken.items() if without_indexes(path) in public}
    return {
        "time": datetime.fromtimestamp(turn.at, UTC).isoformat(),
        "by": turn.by,
        "action": turn.action,
        "taken": list(turn.taken),
        "values": copied(values),
        "refused": [{"field": field, "code": code} for field, code in turn.refused],
        "cleared": list(turn.cleared),
        "ran": [{"step": step, "outcome": outcome} for step, outcome in turn.ran],
        "status": turn.status,
        "step": turn.step,
    }
