"""Whether the studio may move a session on by itself, after a save has changed its flow."""

from heelwork.presentation.standing import Standing


def can_go_on(session: Standing) -> bool:
    """It stands short of its pause, and no side effect lies on the way back there. A failed step waits for a press."""
    walked = session.result.walk
    pause, stop = walked.session.pause, walked.step
    if session.kind != "stalled" or not (pause and stop) or walked.session.unfinished:
        return False
    paused_at = walked.flow.step.get(pause.step, stop)
    ahead = walked.flow.steps[stop.index :]
    end = next((step.index for step in ahead if step.pauses and step.index >= paused_at.index), len(walked.flow.steps))
    way = [] if stop.pauses else walked.flow.steps[stop.index : end]
    return not any(step.has_effect for step in way)
