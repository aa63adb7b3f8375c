"""One request on behalf of a function, sent and judged as that of an `http` step is."""

from collections.abc import Mapping
from contextlib import aclosing

import httpx

from heelwork.backends.answers import UnreadableBody, failure_of, read_body
from heelwork.backends.client import Client
from heelwork.backends.failures import Failure
from heelwork.engine.effects import Failed
from heelwork.network import BadSetting, tracing
from heelwork.payloads import Json, Limits


async def post_json(url: str, body: Json, headers: Mapping[str, str]) -> tuple[Json, Failed | None]:
    """The answer's JSON if it has any, and what its status means unless it is 2xx. Raises Failure.

    It must be all that the function does to the world: if it never leaves, the attempt is taken to have had no effect.
    """
    try:
        request = httpx.Request(
            "POST", url, json=body, headers={"User-Agent": "heelwork", **tracing.headers(), **headers}
        )
        client = Client()
    except (httpx.InvalidURL, UnicodeError):
        raise Failure(Failed("has an address or a token that cannot be sent", definite=True)) from None
    except BadSetting as error:
        raise Failure(Failed(f"cannot be sent: {error}", definite=True)) from None
    # A function is not told when its runtime closes, so it keeps no connection.
    async with aclosing(client), client.send(request) as response:
        try:
            answer = await read_body(response, Limits().body)
        except UnreadableBody as error:
            if response.is_success:
                raise Failure(Failed(f"gave an answer {error}")) from None
            answer = None
    return answer, None if response.is_success else failure_of(response)
