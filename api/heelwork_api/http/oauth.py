"""This server as an OAuth resource server, as MCP asks: it checks access tokens, and issues none."""

import jwt
from mcp.shared.auth import ProtectedResourceMetadata

from heelwork.errors import CallError
from heelwork.payloads import Json
from heelwork_api.http.caller import Challenge
from heelwork_api.http.issuer import Issuer
from heelwork_api.http.settings import OAUTH_METADATA, Settings, oauth_caller

_CLOCK_SKEW = 10


class ResourceServer:
    def __init__(self, issuer: str, settings: Settings) -> None:
        self._issuer, self._scopes = Issuer(issuer), settings.oauth_scope
        self.caller = oauth_caller(issuer)
        self._resource = f"{settings.public_url}/mcp"
        self._audience = settings.oauth_audience or self._resource
        # Below the public address and not at its origin's root, which a mounted app does not serve.
        self._metadata_url = f"{settings.public_url}{OAUTH_METADATA}/mcp"

    def metadata(self) -> dict[str, Json]:
        given = {"resource": self._resource, "authorization_servers": [self._issuer.url]}
        metadata = ProtectedResourceMetadata.model_validate(given | {"scopes_supported": self._scopes or None})
        # As given, since clients compare them letter by letter and the model may add a slash.
        return metadata.model_dump(mode="json", exclude_none=True) | given

    async def subject(self, token: str) -> str:
        """Whose access token this is. Raises CallError."""
        try:
            claims = await self._claims(token)
        except jwt.PyJWTError as error:
            message = f"This token is refused: {_why(error, self._audience, self._issuer.url)}."
            raise self.challenge("unauthorized", message, "invalid_token") from None
        if "cnf" in claims:
            # It counts only with a proof of its holder's key (RFC 9449, RFC 8705), and this server checks none.
            message = "This token is bound to a key, as by DPoP. Ask the issuer for a bearer token."
            raise self.challenge("unauthorized", message, "invalid_token")
        if missing := set(self._scopes) - _scopes(claims):
            message = f"This token lacks the scope {' '.join(sorted(missing))}."
            raise self.challenge("forbidden", message, "insufficient_scope")
        return str(claims["sub"])

    def challenge(self, code: str, message: str, error: str = "") -> CallError:
        """An error that tells the client where to get a token."""
        parameters = {"error": error, "resource_metadata": self._metadata_url, "scope": " ".join(self._scopes)}
        header = ", ".join(f'{name}="{value}"' for name, value in parameters.items() if value)
        return Challenge(code, message, f"Bearer {header}")

    async def _claims(self, token: str) -> dict[str, Json]:
        key = await self._issuer.key(jwt.get_unverified_header(token))
        if key is None:
            raise jwt.InvalidSignatureError
        claims: dict[str, Json] = jwt.decode(
            token,
            key,
            algorithms=[key.algorithm_name],
            audience=self._audience,
            issuer=self._issuer.url,
            leeway=_CLOCK_SKEW,
            options={"require": ["exp", "sub"]},
        )
        if not claims["sub"]:
            raise jwt.MissingRequiredClaimError("sub")
        return claims


def _scopes(claims: dict[str, Json]) -> set[str]:
    granted = claims.get("scope") or claims.get("scp") or ""
    return set(map(str, granted) if isinstance(granted, list) else str(granted).split())


def _why(error: jwt.PyJWTError, audience: str, issuer: str) -> str:
    match error:
        case jwt.ExpiredSignatureError() | jwt.ImmatureSignatureError():
            return "it has expired, or is not valid yet"
        case jwt.InvalidAudienceError():
            return f"its audience is not {audience}"
        case jwt.InvalidIssuerError():
            return f"its issuer is not {issuer}"
        case jwt.exceptions.InvalidSubjectError():
            return "its sub is no text"
        case jwt.MissingRequiredClaimError():
            return f"it has no {error.claim}"
    return "it is no JWT that the issuer has signed"
