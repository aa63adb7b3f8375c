"""The call that a reading means."""

from heelwork.assistant.lexicon import lexicons
from heelwork.assistant.reading import Reading
from heelwork.assistant.slots import Scene
from heelwork.flow.compiled import Flow
from heelwork.payloads import Json

Arguments = dict[str, Json]


def call_for(reading: Reading, scene: Scene) -> Arguments | None:
    """None if there is nothing to send."""
    standing = scene.standing
    arguments = _leaving(reading, standing.flow) if reading.wish else _answering(reading, scene)
    # With nothing to answer, any message asks for news, or goes on.
    if not arguments and (standing.inputs or reading):
        return None
    pause = standing.result.session.pause
    # Naming a pause says that it was shown. One that an event led to has not been.
    seen = {"pauseId": standing.pause_id} if pause and not pause.is_unseen else {}
    return {"action": "continue", "sessionId": standing.session_id, **seen, **arguments}


def _leaving(reading: Reading, flow: Flow) -> Arguments:
    if reading.wish == "stop":
        return {"exit": "cancel"}
    words = lexicons()["en"].exits_to_people
    names = (exit.name for exit in flow.exits.values())
    return next(({"exit": name} for name in names if not words.isdisjoint(name.lower().split("_"))), {})


def _answering(reading: Reading, scene: Scene) -> Arguments:
    updates = {each.slot.path: each.value for each in reading.found}
    if scene.is_reviewing:
        changed = {each.slot.path: each.value for each in reading.changes if each.slot.field.origin != "widget"}
        # A change is shown before it is agreed to, whatever else the message says.
        updates = changed or {each.slot.path: each.value for each in reading.found if each.slot.is_asked}
        if not updates and reading.agrees is not None:
            updates = _verdict(reading.agrees, scene)
    arguments = {
        "stateUpdates": updates,
        "skip": reading.skip and [reading.skip.path],
        "forget": [each.path for each in (reading.forget, reading.removed) if each],
    }
    return {name: value for name, value in arguments.items() if value}


def _verdict(agrees: bool, scene: Scene) -> Arguments:
    """A yes to a widget that has options means the one that lets the flow go on, if just one does."""
    standing = scene.standing
    if standing.kind == "summary":
        return {standing.inputs[0].path: agrees}
    for slot in scene.asked:
        settling = [option.value for option in slot.options if agrees and standing.settles(option.value)]
        if slot.truths or len(settling) == 1:
            return {slot.path: slot.truths[agrees] if slot.truths else settling[0]}
    return {}
