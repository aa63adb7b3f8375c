"""A server's settings. Each is also a HEELWORK_* variable."""

import os
import re
from ipaddress import ip_address
from pathlib import Path
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import Field, ValidationInfo, field_validator, model_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from heelwork.payloads import Limits

DEFAULT_STORE = "sqlite:///.heelwork/sessions.db"
ANY_ORIGIN = "*"
OAUTH_METADATA = "/.well-known/oauth-protected-resource"

_SCOPE = re.compile(r"[!#-\[\]-~]+")
_ADDRESS = re.compile(r"(https?)://([a-z0-9._-]+|\[[0-9a-f:]+\])(?::([0-9]{1,5}))?(/[^?#\s]*)?", re.IGNORECASE)


class Settings(BaseSettings):
    # A store's URL may hold a password, so errors leave the values out.
    model_config = SettingsConfigDict(env_prefix="HEELWORK_", env_ignore_empty=True, hide_input_in_errors=True)

    paths: Annotated[list[Path], NoDecode] = []
    host: str = "127.0.0.1"
    port: int = Field(default=8000, ge=0, le=65535)
    store: str = DEFAULT_STORE
    workers: int = Field(default=1, ge=1, le=256)
    public: bool = False

    keys: Path | None = None
    open: Annotated[list[str], NoDecode] = []
    """The flows that visitors may call without a key."""
    origin: Annotated[list[str], NoDecode] = []
    """The sites, besides the server's own, whose pages may call it."""
    rate_limit: int = Field(default=6000, ge=0)
    """Requests a minute for each key or signed-in user; 0 is no limit."""
    visitor_rate_limit: int = Field(default=120, ge=1)
    """Requests a minute for each visitor's address."""

    oauth_issuer: str | None = None
    """Exactly as its tokens name it in `iss`."""
    oauth_audience: str | None = None
    """For an issuer that does not put the MCP endpoint's address in `aud`."""
    oauth_scope: Annotated[list[str], NoDecode] = []

    model: str | None = None
    """Helps to read users' messages."""
    base_url: str | None = None
    model_timeout: float = Field(default=10, gt=0, le=600)

    max_body: int = Field(default=Limits().body, ge=1)
    max_nesting: int = Field(default=Limits().nesting, ge=2, le=128)
    max_session: int = Field(default=Limits().session, ge=1)

    public_url: str | None = None
    """The address at which others reach this server, without a final slash."""
    site: Path | None = None
    """The file that describes the site in agent.json and llms.txt."""
    signing_key: Path = Path(".heelwork/signing-key.pem")
    webhook: str | None = None
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    access_log: bool = False
    dev: bool = False

    @field_validator("paths", "open", "origin", "oauth_scope", mode="before")
    @classmethod
    def _split(cls, value: object, info: ValidationInfo) -> object:
        if not isinstance(value, str):
            return value
        parts = value.split(os.pathsep if info.field_name == "paths" else ",")
        return [part.strip() for part in parts if part.strip()]

    @field_validator("log_level", mode="before")
    @classmethod
    def _lower(cls, value: object) -> object:
        return value.lower() if isinstance(value, str) else value

    @field_validator("origin")
    @classmethod
    def _origins(cls, origins: list[str]) -> list[str]:
        for each in origins:
            if each != ANY_ORIGIN and split_address(each)[1]:
                raise ValueError(f"an origin has no path: write {split_address(each)[0]}")
        return [each if each == ANY_ORIGIN else split_address(each)[0] for each in origins]

    @field_validator("public_url")
    @classmethod
    def _public_url(cls, url: str | None) -> str | None:
        return url and "".join(split_address(url))

    @field_validator("oauth_issuer")
    @classmethod
    def _issuer(cls, url: str | None) -> str | None:
        if url is not None and not (split_address(url) and is_secure(url)):
            raise ValueError("whoever can change its answers can sign in as anyone, so it must begin with https://")
        return url

    @field_validator("oauth_scope")
    @classmethod
    def _scopes(cls, given: list[str]) -> list[str]:
        scopes = " ".join(given).split()
        if not all(map(_SCOPE.fullmatch, scopes)):
            raise ValueError("a scope is printable ASCII, without quotes or backslashes")
        return scopes

    @model_validator(mode="after")
    def _oauth_is_whole(self) -> Self:
        if self.oauth_issuer and not self.public_url:
            raise ValueError("--oauth-issuer needs --public-url: a token names the server that it is for")
        if (self.oauth_audience or self.oauth_scope) and not self.oauth_issuer:
            raise ValueError("--oauth-audience and --oauth-scope need --oauth-issuer")
        return self

    @property
    def is_for_others(self) -> bool:
        """Whether it is set up to be called from beyond this machine."""
        return bool(self.keys or self.public or self.public_url)

    @property
    def public_origin(self) -> str | None:
        return self.public_url and split_address(self.public_url)[0]


def split_address(url: str) -> tuple[str, str]:
    """Its origin as a browser writes it, and its path."""
    match = _ADDRESS.fullmatch(url.strip())
    if not match:
        raise ValueError("write a web address, such as https://example.com")
    scheme, host, port, path = match.groups("")
    origin = f"{scheme}://{host}".lower()
    is_usual = (scheme.lower(), port) in (("http", "80"), ("https", "443"))
    return f"{origin}:{port}" if port and not is_usual else origin, path.rstrip("/")


def oauth_caller(issuer: str) -> str:
    """What the sessions of all token holders are bound to, so that a user keeps them from client to client."""
    return f"oauth:{issuer}"


def is_secure(url: str) -> bool:
    address = urlsplit(url)
    return address.scheme == "https" or (address.scheme == "http" and is_loopback(address.hostname or ""))


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"
