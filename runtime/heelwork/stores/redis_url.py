"""Reads `redis[s][+sentinel|+cluster]://[[USER]:PASSWORD@]HOST[:PORT][,HOST...][/PATH][?OPTIONS]`.

No message quotes any part of the URL: a password with an unescaped `/` or `?` can end up in every one of them.
"""

import re
from pathlib import Path
from urllib.parse import parse_qsl, unquote, urlsplit

from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff

from heelwork.stores.redis_master import Address
from heelwork.stores.redis_topologies import Cluster, OneServer, Sentinels, Settings, Topology

TLS_FILES = ("ssl_ca_certs", "ssl_certfile", "ssl_keyfile")
SENTINEL_LOGIN = ("sentinel_username", "sentinel_password")

URL = re.compile(
    r"redis(?P<tls>s?)(?:\+(?P<kind>sentinel|cluster))?://(?:(?P<user>[^:/?#]*)(?::(?P<password>[^/?#]*))?@)?"
    r"(?P<hosts>[^@/?#\s]+)(?:/(?P<path>[^@?#]*))?(?:\?(?P<query>[^#]*))?"
)
FORM = (
    "A Redis URL is redis://[[USER]:PASSWORD@]HOST[:PORT][/DB], with rediss for TLS, and +sentinel or +cluster "
    "before the :// for those. Percent-encode any / ? # or % in the password."
)


def topology_at(url: str) -> Topology:
    parts = URL.fullmatch(url)
    if not parts:
        raise ValueError(FORM)
    kind, path, tls = parts["kind"], parts["path"] or "", bool(parts["tls"])
    hosts = [address(host, 26379 if kind == "sentinel" else 6379) for host in parts["hosts"].split(",")]
    given = options(parts["query"] or "", ("durable", *TLS_FILES * tls, *SENTINEL_LOGIN * (kind == "sentinel")))
    durable = given.get("durable") != "false"
    settings = connection_settings(parts["user"], parts["password"], tls, given)
    if kind == "sentinel":
        name, _, db = path.partition("/")
        if not name:
            raise ValueError("A Sentinel URL names the master: redis+sentinel://HOST:PORT,HOST:PORT/MASTER[/DB].")
        login = {option.removeprefix("sentinel_"): given.get(option) for option in SENTINEL_LOGIN}
        return Sentinels(hosts, unquote(name), login, settings | {"db": database(db)}, durable)
    if kind == "cluster":
        if database(path):
            raise ValueError("A Redis Cluster has only database 0.")
        return Cluster(hosts, settings, durable)
    if len(hosts) > 1:
        raise ValueError("Several Redis hosts need redis+sentinel:// or redis+cluster://.")
    return OneServer(hosts[0], settings | {"db": database(path)}, durable)


def connection_settings(user: str | None, password: str | None, tls: bool, given: dict[str, str]) -> Settings:
    return {
        "username": unquote(user or "") or None,
        "password": unquote(password or "") or None,
        # The store retries, and sets one time limit for a whole call.
        "retry": Retry(NoBackoff(), 0),
        "socket_timeout": None,
        "socket_connect_timeout": 1,
        "protocol": 2,
        "ssl": tls,
        **{name: given[name] for name in TLS_FILES if name in given},
    }


def address(text: str, default_port: int) -> Address:
    try:
        parts = urlsplit(f"//{text}")
        if parts.hostname:
            return parts.hostname, parts.port or default_port
    except ValueError:
        pass  # Its message quotes the text.
    raise ValueError(FORM)


def database(text: str) -> int:
    if text and not text.isdecimal():
        raise ValueError("The database in a Redis URL is a number, as in redis://localhost/0.")
    return int(text or 0)


def options(query: str, known: tuple[str, ...]) -> dict[str, str]:
    # A plus stands for a space only in a form, and random passwords are full of them.
    given = dict(parse_qsl(query.replace("+", "%2B"), keep_blank_values=True))
    if given.keys() - known:
        raise ValueError(
            f"The Redis URL has an unknown option. It takes durable; with rediss, {', '.join(TLS_FILES)}; "
            f"with +sentinel, {', '.join(SENTINEL_LOGIN)}."
        )
    if given.get("durable", "true") not in ("true", "false"):
        raise ValueError("In a Redis URL, durable is true or false.")
    for name in TLS_FILES:
        if name in given and not Path(given[name]).is_file():
            raise ValueError(f"The file that {name} names in the Redis URL does not exist.")
    return given
