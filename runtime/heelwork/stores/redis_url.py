"""Reads `redis[s][+sentinel|+cluster]://[[USER]:PASSWORD@]HOST[:PORT][,HOST...][/PATH][?OPTIONS]`.

No message quotes any part of the URL: a password with an unescaped `/` or `?` can end up in every one of them.
"""

import re
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from redis.asyncio import BlockingConnectionPool, Connection, RedisCluster, SSLConnection
from redis.asyncio.cluster import ClusterNode
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff

from heelwork.stores.redis_links import ClusterLink, Link, SentinelLink, Sentinels, ServerLink

Address = tuple[str, int]
Settings = dict[str, Any]

CONNECTIONS = 64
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


def link_to(url: str) -> Link:
    parts = URL.fullmatch(url)
    if not parts:
        raise ValueError(FORM)
    kind, path, tls = parts["kind"], parts["path"] or "", bool(parts["tls"])
    hosts = [address(host, 26379 if kind == "sentinel" else 6379) for host in parts["hosts"].split(",")]
    given = options(parts["query"] or "", TLS_FILES * tls + SENTINEL_LOGIN * (kind == "sentinel"))
    settings: Settings = {
        "username": unquote(parts["user"] or "") or None,
        "password": unquote(parts["password"] or "") or None,
        "max_connections": CONNECTIONS,
        # The store retries and sets one time limit for a whole call, which costs less than one for each read and write.
        "retry": Retry(NoBackoff(), 0),
        "socket_timeout": None,
        "socket_connect_timeout": 1,
        "protocol": 2,
        **{name: given[name] for name in TLS_FILES if name in given},
    }
    if kind == "sentinel":
        login = {name.removeprefix("sentinel_"): given.get(name) for name in SENTINEL_LOGIN}
        return sentinel(hosts, path, settings | {"ssl": tls}, login)
    if kind == "cluster":
        return cluster(hosts, path, settings | {"ssl": tls})
    return server(hosts, path, settings | {"connection_class": SSLConnection if tls else Connection})


def server(hosts: list[Address], path: str, settings: Settings) -> Link:
    if len(hosts) > 1:
        raise ValueError("Several Redis hosts need redis+sentinel:// or redis+cluster://.")
    [(host, port)] = hosts
    return ServerLink(BlockingConnectionPool(host=host, port=port, db=database(path), timeout=None, **settings))


def sentinel(hosts: list[Address], path: str, settings: Settings, login: Settings) -> Link:
    name, _, db = path.partition("/")
    if not name:
        raise ValueError("A Sentinel URL names the master: redis+sentinel://HOST:PORT,HOST:PORT/MASTER[/DB].")
    # A silent Sentinel must leave time to ask the next.
    brisk = {"socket_timeout": 0.5, "socket_connect_timeout": 0.5}
    sentinels = Sentinels(hosts, sentinel_kwargs=settings | login | brisk)
    return SentinelLink(sentinels, unquote(name), db=database(db), timeout=None, **settings)


def cluster(hosts: list[Address], path: str, settings: Settings) -> Link:
    if database(path):
        raise ValueError("A Redis Cluster has only database 0.")
    # The client looks for a new master only after a time-out of its own.
    settings |= {"socket_timeout": 1, "require_full_coverage": False}
    return ClusterLink(RedisCluster(startup_nodes=[ClusterNode(*host) for host in hosts], **settings), CONNECTIONS)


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
    given = dict(parse_qsl(query, keep_blank_values=True))
    if given.keys() - known:
        raise ValueError(
            f"The Redis URL has an unknown option. With rediss it takes {', '.join(TLS_FILES)}; "
            f"with +sentinel, {', '.join(SENTINEL_LOGIN)}."
        )
    for name in TLS_FILES:
        if name in given and not Path(given[name]).is_file():
            raise ValueError(f"The file that {name} names in the Redis URL does not exist.")
    return given
