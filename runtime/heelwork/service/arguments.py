"""Reads a tool call's arguments, as models really send them."""

from heelwork.engine.call import ACTIONS, Call
from heelwork.engine.input.updates import Updates
from heelwork.errors import CallError
from heelwork.flow.compiled import Flow
from heelwork.payloads import Json, Limits, canonical, check_size, unpacked, unstated
from heelwork.values.context import Context
from heelwork.values.reading import read

_ENVELOPE = {"action", "intent", "context", "stateUpdates", "sessionId", "forget", "skip", "pauseId", "exit"}
_MAX_NOTE = 2000


def read_call(arguments: Json, limits: Limits = Limits()) -> Call:  # noqa: B008
    if not isinstance(arguments, dict) and not isinstance(arguments := unpacked(arguments), dict):
        raise CallError("invalid_call", "Send a JSON object with an action: start, continue or reset.")
    check_size(arguments, limits)
    action = arguments.get("action")
    if not isinstance(action, str) or (action := action.strip().lower()) not in ACTIONS:
        raise CallError("invalid_call", "action must be start, continue or reset.")
    call = Call(
        action,
        "" if action == "start" else _text(arguments, "sessionId"),
        _updates(arguments, limits),
        _paths(arguments, "forget") if "forget" in arguments else (),
        _paths(arguments, "skip") if "skip" in arguments else (),
        "" if action == "start" else _text(arguments, "pauseId"),
        _note(arguments.get("intent")) if action == "start" else "",
        _note(arguments.get("context")) if action == "start" else "",
        _exit(arguments["exit"]) if "exit" in arguments else "",
    )
    if action == "reset" and not call.has_updates:
        raise CallError("invalid_call", "reset needs stateUpdates or forget. To begin again, call start.")
    return call


def says_no(flow: Flow, call: Call, path: str) -> bool:
    updates = Updates(flow, lambda *_, **__: None)
    updates.add_all(call.updates)
    sent = [value for _, value in updates.pieces.get(path, ())]
    return any(read(value, {"type": "boolean"}, Context(flow.language(None))) is False for value in sent)


def _updates(arguments: dict[str, Json], limits: Limits) -> tuple[tuple[str, Json], ...]:
    given = arguments.get("stateUpdates")
    if isinstance(given, str):
        given = None if given.strip() in ("", "null") else unpacked(given)
        check_size(given, limits)
    if not isinstance(given, dict) and given not in (None, []):
        raise CallError("invalid_call", 'stateUpdates must be an object, such as {"field": "value"}.')
    stated = [update for update in given.items() if not unstated(update[1])] if given else []
    for name in arguments.keys() - _ENVELOPE:
        if not unstated(arguments[name]):
            stated.append((name.removeprefix("stateUpdates."), arguments[name]))
    return tuple(sorted(stated, key=canonical) if len(stated) > 1 else stated)


def _paths(arguments: dict[str, Json], name: str) -> tuple[str, ...]:
    if (paths := arguments.get(name)) is None:
        return ()
    paths = [paths] if isinstance(paths := unpacked(paths), str) else paths
    if not isinstance(paths, list) or not all(path is None or isinstance(path, str) for path in paths):
        raise CallError("invalid_call", f"{name} must be a list of field paths.")
    return tuple(sorted({path.strip() for path in paths if not unstated(path)}))


def _text(arguments: dict[str, Json], name: str) -> str:
    value = arguments.get(name)
    if value is not None and not isinstance(value, str):
        raise CallError("invalid_call", f"{name} must be text, exactly as the last reply gave it.")
    return value.strip() if value else ""


def _exit(value: Json) -> str:
    if value is False or unstated(value):
        return ""
    if not isinstance(value, str):
        raise CallError("invalid_call", "exit must be an exit's name. A field named exit goes in stateUpdates.")
    return value.strip()


def _note(value: Json) -> str:
    return "" if value is None else (value if isinstance(value, str) else canonical(value).decode())[:_MAX_NOTE]
