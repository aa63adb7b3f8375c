"""Turns whatever went wrong into an error that a caller may see."""

import logging
import traceback

from heelwork.errors import CallError
from heelwork.stores import StoreUnavailable

log = logging.getLogger("heelwork")


def as_call_error(error: Exception) -> CallError:
    if isinstance(error, CallError):
        return error
    if isinstance(error, StoreUnavailable):
        log.warning("the store is unavailable: %s", error)
        return CallError("store_unavailable", "The session store is unavailable.")
    # Its text may quote a user's answer, so only its type and place are logged.
    log.error("a call raised %s:\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))
    return CallError("flow_failed", "The flow failed. Its operator can find the cause in the log.")


def after_storing(error: Exception, session_id: str) -> CallError:
    """The error for a session that is stored, and may have sent a step: a new one would send that again."""
    failure = as_call_error(error)
    if failure.code == "unknown_session":
        return failure
    next_step = "Wait a moment, then call continue with this sessionId and the same updates."
    return CallError(failure.code, failure.message, sessionId=session_id, nextStep=next_step)
