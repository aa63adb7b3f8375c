"""The environment's proxies and certificates.

httpx would read them itself, but only at the first request, and it fails on usual entries of NO_PROXY.
"""

import os
import re
import ssl
from functools import cache
from ipaddress import IPv4Network, IPv6Network, ip_address, ip_network
from urllib.request import getproxies

import httpx

# Lists come from Windows with semicolons, from Java with bars, and from an env file with their quotes.
_ENTRY = re.compile(r"""[^\s,;|"']+""")
_SHORT_RANGE = re.compile(r"([0-9]+(?:\.[0-9]+){0,2})(?:(/[0-9]+)|(?:\.\*)+)")
_HOST_AND_PORT = re.compile(r"(\[.*\]|[^:]*):([0-9]+)")


class BadSetting(ValueError):
    """Its message names the variable and never the value, which may hold a password."""


class Network:
    def __init__(self) -> None:
        """Raises BadSetting."""
        settings = getproxies()
        self._proxies = {
            name: _proxy(name, value) for name, value in settings.items() if name in ("http", "https", "all")
        }
        self._direct = [_exemption(entry) for entry in _ENTRY.findall(settings.get("no", "").lower())]
        self.certificates = _certificates(os.environ.get("SSL_CERT_FILE", ""), os.environ.get("SSL_CERT_DIR", ""))

    def proxy_for(self, url: httpx.URL) -> httpx.Proxy | None:
        port = url.port or (443 if url.scheme == "https" else 80)
        if any(only in (None, port) and _covers(hosts, url.host) for hosts, only in self._direct):
            return None
        return self._proxies.get(url.scheme) or self._proxies.get("all")


def _proxy(name: str, setting: str) -> httpx.Proxy:
    # Desktops write socks:// for SOCKS 5.
    address = re.sub("^socks://", "socks5://", setting.strip())
    fix = "it must be an address such as http://host:3128 or socks5://host:1080"
    bad = BadSetting(f"{name.upper()}_PROXY (or {name}_proxy) cannot be used: {fix}")
    try:
        proxy = httpx.Proxy(address if "://" in address else f"http://{address}")
    except (ValueError, httpx.InvalidURL):
        raise bad from None
    if not has_host(proxy.url):
        raise bad
    return proxy


def has_host(url: httpx.URL) -> bool:
    return bool(url.host) and "%20" not in url.host and 0 <= (url.port or 0) <= 65535


def _exemption(entry: str) -> tuple[IPv4Network | IPv6Network | str, int | None]:
    """An entry of NO_PROXY: a range of addresses or a domain, and the port to which it is limited."""
    hosts, port = entry.rpartition("://")[2].rstrip("/"), None
    if parts := _HOST_AND_PORT.fullmatch(hosts):
        hosts, port = parts[1], int(parts[2])
    if short := _SHORT_RANGE.fullmatch(hosts):  # As in 172.16/12 and 192.168.*
        given = short[1].count(".") + 1
        hosts = short[1] + ".0" * (4 - given) + (short[2] or f"/{8 * given}")
    try:
        return ip_network(re.sub(r"[\[\]]", "", hosts), strict=False), port
    except ValueError:
        if "/" in hosts:
            raise BadSetting("NO_PROXY (or no_proxy) has a range that cannot be read: write it as 10.0.0.0/8") from None
        return hosts if hosts == "*" else hosts.strip("*."), port


def _covers(hosts: IPv4Network | IPv6Network | str, host: str) -> bool:
    if isinstance(hosts, str):
        return hosts == "*" or f".{host.rstrip('.')}".endswith(f".{hosts}")
    try:
        return ip_address(host) in hosts
    except ValueError:
        return False


@cache
def _certificates(file: str, folders: str) -> ssl.SSLContext:
    """Loading them takes longer than many requests."""
    if not file and folders and not any(map(os.path.isdir, folders.split(os.pathsep))):
        raise BadSetting("SSL_CERT_DIR names no folder: mend it, or unset it")
    try:
        return httpx.create_ssl_context()
    except OSError:
        raise BadSetting("SSL_CERT_FILE names no readable file of PEM certificates: mend it, or unset it") from None
