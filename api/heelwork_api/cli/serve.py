"""`heelwork serve`."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

commands = typer.Typer()


def _option(name: str, metavar: str | None, help: str) -> Any:
    return typer.Option(f"--{name}", metavar=metavar, help=help, show_default=False)


@commands.command()
def serve(
    context: typer.Context,
    paths: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[PATH]...", help="A flow's folder, or a folder of them. Default: the bundled flows."),
    ] = None,
    host: Annotated[str | None, _option("host", "HOST", "Where to listen. Default: 127.0.0.1.")] = None,
    port: Annotated[str | None, _option("port", "N", "Default: 8000. With 0, any free port.")] = None,
    store: Annotated[
        str | None, _option("store", "URL", "SQLite, Redis or memory://. Default: sqlite:///.heelwork/sessions.db.")
    ] = None,
    keys: Annotated[str | None, _option("keys", "FILE", "Require the keys of this file: see heelwork keys.")] = None,
    workers: Annotated[str | None, _option("workers", "N", "Processes. Default: 1.")] = None,
    public: Annotated[bool, _option("public", None, "Listen beyond loopback even without --keys.")] = False,
    open: Annotated[
        list[str] | None, _option("open", "FLOW", "Let visitors call this flow without a key. May be repeated.")
    ] = None,
    origin: Annotated[
        list[str] | None, _option("origin", "URL", "Let this site's pages call the server. May be repeated.")
    ] = None,
    rate_limit: Annotated[
        str | None, _option("rate-limit", "N", "Requests a minute for each key or user; 0 for no limit. Default: 6000.")
    ] = None,
    visitor_rate_limit: Annotated[
        str | None, _option("visitor-rate-limit", "N", "Requests a minute for each visitor's address. Default: 120.")
    ] = None,
    oauth_issuer: Annotated[
        str | None, _option("oauth-issuer", "URL", "Take this issuer's access tokens. Needs --public-url.")
    ] = None,
    oauth_audience: Annotated[
        str | None, _option("oauth-audience", "TEXT", "What a token's aud must hold, if not the address of /mcp.")
    ] = None,
    oauth_scope: Annotated[
        list[str] | None, _option("oauth-scope", "SCOPE", "A scope that a token must have. May be repeated.")
    ] = None,
    model: Annotated[str | None, _option("model", "NAME", "Let this model help to read users' messages.")] = None,
    base_url: Annotated[
        str | None, _option("base-url", "URL", "The model's endpoint. Its key is HEELWORK_MODEL_KEY.")
    ] = None,
    model_timeout: Annotated[
        str | None, _option("model-timeout", "SECONDS", "How long a message waits for the model. Default: 10.")
    ] = None,
    max_body: Annotated[str | None, _option("max-body", "BYTES", "The size of a call. Default: 262144.")] = None,
    max_nesting: Annotated[str | None, _option("max-nesting", "N", "The depth of a call. Default: 32.")] = None,
    max_session: Annotated[
        str | None, _option("max-session", "BYTES", "The size of a stored session. Default: 1048576.")
    ] = None,
    public_url: Annotated[
        str | None, _option("public-url", "URL", "The address at which others reach this server.")
    ] = None,
    site: Annotated[str | None, _option("site", "FILE", "Describes the site in agent.json and llms.txt.")] = None,
    signing_key: Annotated[
        str | None, _option("signing-key", "FILE", "Signs people's decisions. Default: .heelwork/signing-key.pem.")
    ] = None,
    webhook: Annotated[
        str | None, _option("webhook", "URL", "Post events here, signed with HEELWORK_WEBHOOK_SECRET.")
    ] = None,
    log_level: Annotated[str | None, _option("log-level", "LEVEL", "debug, info (default), warning or error.")] = None,
    access_log: Annotated[bool, _option("access-log", None, "Log every request.")] = False,
    dev: Annotated[bool, _option("dev", None, "Add the studio, for authors. On loopback only.")] = False,
) -> None:
    """Serve flows over HTTP and MCP.

    Each option is also a variable, such as HEELWORK_STORE or HEELWORK_RATE_LIMIT.
    """
    from pydantic import ValidationError

    from heelwork_api.http.settings import Settings
    from heelwork_api.http.validation import field_errors
    from heelwork_api.launch import CannotServe, launch

    try:
        # Values stay text up to here, so that an option and its variable are read, and refused, alike.
        settings = Settings(**{name: value for name, value in context.params.items() if value})
    except ValidationError as error:
        sys.exit("\n".join(_about(name) + message for name, message in field_errors(error)))
    try:
        launch(settings)
    except CannotServe as error:
        sys.exit(str(error))


def _about(name: str) -> str:
    return name and f"--{name.replace('_', '-')} (HEELWORK_{name.upper()}): "
