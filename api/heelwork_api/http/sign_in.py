"""The sign-in of an app that mounts this one."""

import logging
from collections.abc import Awaitable, Callable, Mapping
from inspect import isawaitable

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator
from pydantic_core import to_jsonable_python
from starlette.exceptions import HTTPException
from starlette.requests import Request

from heelwork.errors import CallError
from heelwork.payloads import Json
from heelwork_api.http.validation import field_errors

Identify = Callable[[Request], Awaitable[Mapping[str, Json] | None]]

_FAILED = "The sign-in failed. Its operator can find the cause in the log."

log = logging.getLogger("heelwork")


class User(BaseModel):
    # A misspelt key would otherwise leave every user without a subject.
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    subject: str | None = Field(default=None, min_length=1)
    host: dict[str, Json] | None = None
    person: str | None = None
    roles: frozenset[str] | None = None

    @field_validator("subject", "host", mode="before")
    @classmethod
    def _as_json(cls, value: object) -> Json:
        """An app's ids are often UUIDs."""
        return to_jsonable_python(dict(value) if isinstance(value, Mapping) else value)


async def signed_in(identify: Identify, request: Request) -> User | None:
    """Raises CallError."""
    answer = await _ask(identify, request)
    try:
        return None if answer is None else User.model_validate(answer)
    except ValidationError as error:
        faults = "; ".join(f"{name or 'its answer'}: {message}" for name, message in field_errors(error))
        log.error("identify must give None, or a mapping with any of subject, host, person and roles. %s", faults)
        raise CallError("flow_failed", _FAILED) from None


async def _ask(identify: Identify, request: Request) -> Mapping[str, Json] | None:
    try:
        # Without the body: reading it here would pass the size limit, and leave MCP waiting for it.
        if isawaitable(answer := identify(Request(request.scope))):
            return await answer
        log.error("identify must be an async function")
    except HTTPException as refusal:
        # An app's own checks turn a stranger away with a 401, or send them to its sign-in page.
        if refusal.status_code == 401 or 300 <= refusal.status_code < 400:
            return None
        if refusal.status_code < 500:
            raise CallError("forbidden", "The sign-in does not let this user in.") from None
        log.error("identify raised an HTTPException with the status %s", refusal.status_code)
    raise CallError("flow_failed", _FAILED)
