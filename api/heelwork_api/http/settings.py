"""A server's settings. Each is also a HEELWORK_* variable."""

import os
import re
from ipaddress import ip_address
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from heelwork.payloads import Limits

DEFAULT_STORE = "sqlite:///.heelwork/sessions.db"
ANY_ORIGIN = "*"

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
    """Requests a minute for each key; 0 is no limit."""
    visitor_rate_limit: int = Field(default=120, ge=1)
    """Requests a minute for each visitor's address."""

    max_body: int = Field(default=Limits().body, ge=1)
    max_nesting: int = Field(default=Limits().nesting, ge=2, le=128)
    max_session: int = Field(default=Limits().session, ge=1)

    public_url: str | None = None
    """The address at which others reach this server, without a final slash."""
    site: Path | None = None
    """The file that describes the site in agent.json and llms.txt."""
    signing_key: Path = Path(".heelwork/signing-key.pem")
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    access_log: bool = False
    dev: bool = False

    @field_validator("paths", "open", "origin", mode="before")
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

    @model_validator(mode="after")
    def _open_needs_keys(self) -> Self:
        if self.open and not self.keys:
            raise ValueError("--open needs --keys: without keys every flow is open, and has no rate limit")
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


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"
