"""Check the proxy and certificate settings, as they apply to the configured server."""

import ipaddress
import os
import urllib.request
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urlsplit

from agentlab import settings
from agentlab.doctor.finding import Finding, fail, ok, warn
from agentlab.wire import providers, server


def proxy() -> Iterator[Finding]:
    config = settings.load()
    remote = None
    if providers.find(config.provider).kind != "own":
        chosen = server.from_settings(config)
        remote = None if chosen.is_local else chosen

    for name in ("SSL_CERT_FILE", "SSL_CERT_DIR"):
        if (value := os.environ.get(name)) and not Path(value).exists():
            report = fail if remote else warn
            yield report(f"{name} names {value}, which is not there.", f"Correct or unset {name}.")
            return

    proxies = urllib.request.getproxies()  # as httpx does: the environment, or else the system's
    used = {scheme: proxies[scheme] for scheme in ("http", "https", "all") if proxies.get(scheme)}
    if remote:
        server.client_for(remote.url)  # raises, with the fix, if httpx cannot use these settings
    if not used:
        yield ok("None is set.")
        return
    listed = ", ".join(f"{scheme} through {_place(url)}" for scheme, url in used.items())
    if not remote:
        yield ok(f"{listed}. The model is on this computer, so its requests skip the proxy.")
        return
    address = urlsplit(remote.base_url)
    host = address.hostname or ""
    if not used.keys() & {address.scheme, "all"} or _exempt(host, address.port, proxies):
        yield ok(f"{listed}. Requests to {host} skip the proxy.")
    elif _is_nearby(host):
        yield warn(
            f"{listed}. A proxy can seldom reach {host}, which is on your own network.",
            f"Add {host} to NO_PROXY in your terminal.",
        )
    else:
        yield ok(f"{listed}. Requests to {host} go through it.")


def _place(url: str) -> str:
    """Keep only the host and port. A password may hold any character, even / or @."""
    return url.rpartition("@")[2].rpartition("://")[2].partition("/")[0].partition("?")[0]


def _exempt(host: str, port: int | None, proxies: dict[str, str]) -> bool:
    entries = [each.strip().lower() for each in proxies.get("no", "").split(",") if each.strip()]
    return any(
        each in ("*", host, f"{host}:{port}") or host.endswith(f".{each.lstrip('.')}")
        for each in entries
    )


def _is_nearby(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_private
    except ValueError:
        return "." not in host or host.endswith((".local", ".lan"))
