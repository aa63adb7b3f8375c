"""A server's settings. Each is also a HEELWORK_* variable."""

from pathlib import Path

from pydantic_settings import BaseSettings, SettingsConfigDict

from heelwork.engine.call import Limits

DEFAULT_STORE = "sqlite:///.heelwork/sessions.db"


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="HEELWORK_", env_ignore_empty=True)

    paths: list[Path] = []
    host: str = "127.0.0.1"
    port: int = 8000
    store: str = DEFAULT_STORE
    workers: int = 1
    public: bool = False
    keys: Path | None = None
    max_body: int = Limits().body
    max_nesting: int = Limits().nesting
    max_session: int = Limits().session

    public_url: str | None = None
    """The address at which others reach this server."""
    site: Path | None = None
    """The file that describes the site in agent.json and llms.txt."""
    signing_key: Path = Path(".heelwork/signing-key.pem")
    dev: bool = False
