"""Requests that litellm doesn't make: those that the proxy passes on as they are, and those to a user's service."""

import asyncio
import atexit
import contextlib
import functools
import json
import ssl
import urllib.request
from collections.abc import AsyncIterator, Mapping
from typing import Any
from urllib.parse import urlsplit

import aiohttp
import httpx

from worthit.models.reply import BrokenReply

_CONNECT_S = 20
"""A host that can't be reached is an outage, and must not pass for a slow reply."""


@contextlib.asynccontextmanager
async def post(url: str, headers: Mapping[str, str], body: Any) -> AsyncIterator[aiohttp.ClientResponse]:
    """Yields a reply with a good status. Its errors are httpx's, as litellm's are, so one diagnosis serves both."""
    data, headers = json.dumps(body).encode(), {"Content-Type": "application/json", **headers}
    try:
        async with _session().post(
            url, data=data, headers=headers, proxy=_proxy_for(url), allow_redirects=False
        ) as reply:
            if reply.status >= 300:
                waits = {name: value for name, value in reply.headers.items() if name.lower().startswith("retry-after")}
                refusal = httpx.Response(reply.status, headers=waits, content=await reply.read())
                raise httpx.HTTPStatusError("refused", request=httpx.Request("POST", url), response=refusal)
            yield reply
    except (aiohttp.ClientConnectorError, aiohttp.ClientHttpProxyError, aiohttp.ConnectionTimeoutError) as error:
        raise httpx.ConnectError(str(error)) from None
    except aiohttp.ClientError as error:
        raise BrokenReply(f"the connection broke: {error}") from None


@functools.cache
def _session() -> aiohttp.ClientSession:
    """aiohttp, since httpx's pool takes milliseconds for each request once dozens are in flight."""
    trusted: ssl.SSLContext = httpx.create_ssl_context()
    connector = aiohttp.TCPConnector(limit=0, ssl=trusted)
    session = aiohttp.ClientSession(
        connector=connector, timeout=aiohttp.ClientTimeout(sock_connect=_CONNECT_S), cookie_jar=aiohttp.DummyCookieJar()
    )
    loop = asyncio.get_running_loop()
    atexit.register(lambda: asyncio.run_coroutine_threadsafe(session.close(), loop).result())
    return session


def _proxy_for(url: str) -> str | None:
    parts, proxies = urlsplit(url), urllib.request.getproxies()
    return proxies.get(parts.scheme) if proxies and not urllib.request.proxy_bypass(parts.netloc) else None
