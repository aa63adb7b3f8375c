"""The sign-in of an app that mounts this one."""

import logging
from collections.abc import Awaitable, Callable, Mapping

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator
from pydantic_core import to_jsonable_python
from starlette.requests import Request

from heelwork.errors import CallError
from heelwork.payloads import Json
from heelwork_api.http.validation import field_errors

Identify = Callable[[Request], Awaitable[Mapping[str, Json] | None]]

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
    # Without the body: reading it here would pass the size limit, and leave MCP waiting for it.
    answer = await identify(Request(request.scope))
    try:
        return None if answer is None else User.model_validate(answer)
    except ValidationError as error:
        faults = "; ".join(f"{name or 'its answer'}: {message}" for name, message in field_errors(error))
        log.error("identify must give None, or a mapping with any of subject, host, person and roles. %s", faults)
        raise CallError("flow_failed", "The sign-in failed. Its operator can find the cause in the log.") from None
