"""Calls that fail as a whole. A single bad value is refused by name instead."""

from typing import Any

# Each code's HTTP status, and what the caller does next.
CODES = {
    "invalid_call": (400, "Correct the call and send it again."),
    "unauthorized": (401, "Send a valid key."),
    "forbidden": (403, "Use a key that may do this."),
    "unknown_flow": (404, "Call one of the server's flows."),
    "unknown_session": (404, "Call start, with everything the user has said so far."),
    "completed": (409, "To change an answer, send the same updates with action reset."),
    "conflict": (409, "Read the session's current reply before you try again."),
    "too_large": (413, "Send less."),
    "rate_limited": (429, "Wait, then send the same call again."),
    "flow_failed": (500, "Tell the user that it did not work; the answers are kept, and a bare continue tries again."),
    "backend_failed": (502, "The answers are kept: call continue with only the sessionId to try again."),
    "store_unavailable": (503, "Wait a moment, then send the same call again."),
}


class CallError(Exception):
    """Its message goes to the caller: it holds no secret and no back end's words."""

    def __init__(self, code: str, message: str, **more: Any) -> None:
        """`more` are further keys of the reply."""
        super().__init__(message)
        self.code, self.message, self.more = code, message, more

    def reply(self) -> dict[str, Any]:
        return {
            "status": "error",
            "code": self.code,
            "error": self.message,
            "nextStep": CODES[self.code][1],
        } | self.more


def unknown_session() -> CallError:
    return CallError("unknown_session", "There is no such session: it may have expired. Call start.")


def http_status(reply: dict[str, Any]) -> int:
    return CODES[reply["code"]][0] if reply.get("status") == "error" else 200
