"""Asks an MCP registry over HTTP, within limits of time, size and redirects."""

import ipaddress
import json
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote

import anyio
import httpx2

from codex_mcp_ls import __version__
from codex_mcp_ls.config.refusal import Refusal
from codex_mcp_ls.importing.registry.listings import prose, text_at

DEFAULT_URL = "https://registry.modelcontextprotocol.io"
TIMEOUT_SECONDS = 20.0
MAX_BYTES = 8 * 2**20
MAX_REDIRECTS = 3
MAX_RETRY_WAIT_SECONDS = 3

_HEADERS = {
    "Accept": "application/json",
    # A small compressed body could unpack to any size.
    "Accept-Encoding": "identity",
    "User-Agent": f"codex-mcp-ls/{__version__}",
}


class Registry:
    """One registry. Every failure is a Refusal, whose message names the host and the cause."""

    def __init__(self, address: str) -> None:
        self._base = _base_url(address.strip() or DEFAULT_URL)
        self.host = prose(self._base.netloc.decode())

    async def page(self, word: str, limit: int, cursor: str) -> tuple[list[Any], str]:
        """The rows whose names hold the word, and the next page's cursor if there is one."""
        query = {"search": word, "version": "latest", "limit": str(limit)}
        answer = await self._get("servers", query | ({"cursor": cursor} if cursor else {}))
        if not isinstance(answer, dict) or "servers" not in answer:
            raise self.failure("gave no list of servers. Is that the address of an MCP registry?")
        if not isinstance(rows := answer["servers"] or [], list):
            raise self.failure("gave a list that cannot be read.")
        following = text_at(answer.get("metadata"), "nextCursor")
        if not following.isprintable():
            raise self.failure("gave a cursor that cannot be read.")
        return rows, following

    async def version(self, name: str, version: str) -> Any:
        """None if there is no such server or version."""
        return await self._get(f"servers/{quote(name, safe='')}/versions/{quote(version, safe='')}")

    def failure(self, predicate: str, reason: str = "registryError") -> Refusal:
        return Refusal(reason, f"The registry at {self.host} {predicate}")

    async def _get(self, path: str, query: Mapping[str, str] | None = None) -> Any:
        try:
            url = httpx2.URL(f"{str(self._base).rstrip('/')}/v0.1/{path}", params=query)
            with anyio.fail_after(TIMEOUT_SECONDS):
                # Loading the certificates takes long enough to hold up an editor.
                client = await anyio.to_thread.run_sync(self._client)
                async with client:
                    return await self._follow(client, url)
        except TimeoutError:
            raise self.failure(f"did not answer within {TIMEOUT_SECONDS:g} seconds.") from None
        except (httpx2.HTTPError, httpx2.InvalidURL, OSError, ValueError, ImportError) as error:
            cause = prose(str(error)).rstrip(".") or type(error).__name__
            raise self.failure(f"cannot be reached: {cause}.") from None

    def _client(self) -> httpx2.AsyncClient:
        uses_proxy = not _is_loopback(self._base.host)
        return httpx2.AsyncClient(headers=_HEADERS, timeout=None, trust_env=uses_proxy)

    async def _follow(self, client: httpx2.AsyncClient, url: httpx2.URL) -> Any:
        redirects, has_waited = 0, False
        while True:
            async with client.stream("GET", url) as response:
                if response.next_request:
                    redirects += 1
                    url = self._redirected(response.next_request.url, redirects)
                    continue
                if response.status_code != 429:
                    return await self._read(response)
            wait = response.headers.get("Retry-After", "")
            seconds = int(wait) if wait.isdecimal() and len(wait) < 7 else None
            if has_waited or seconds is None or seconds > MAX_RETRY_WAIT_SECONDS:
                when = f"{seconds} seconds" if seconds and seconds > 1 else "a minute"
                message = f"has had too many requests (429). Try again in {when}."
                raise self.failure(message, "rateLimited")
            has_waited = True
            await anyio.sleep(seconds)

    def _redirected(self, url: httpx2.URL, count: int) -> httpx2.URL:
        if (url.scheme, url.netloc) != (self._base.scheme, self._base.netloc):
            elsewhere = prose(f"{url.scheme}://{url.netloc.decode()}")
            raise self.failure(f"redirects to {elsewhere}. If you trust that, name it instead.")
        if count > MAX_REDIRECTS:
            raise self.failure(f"redirects more than {MAX_REDIRECTS} times.")
        return url.copy_with(userinfo=self._base.userinfo)

    async def _read(self, response: httpx2.Response) -> Any:
        if response.status_code == 404:
            return None
        body = bytearray()
        async for chunk in response.aiter_raw():
            body += chunk
            if len(body) > MAX_BYTES:
                raise self.failure(f"sent more than the limit of {MAX_BYTES // 2**20} MB.")
        try:
            answer = json.loads(body)
        except ValueError, RecursionError:
            answer = None
        if not response.is_success:
            detail = prose(text_at(answer, "detail") or text_at(answer, "error")).rstrip(".")
            raise self.failure(f"answered HTTP {response.status_code}{detail and ': '}{detail}.")
        if answer is None:
            raise self.failure("did not answer with JSON. Is that the address of an MCP registry?")
        return answer


def _base_url(address: str) -> httpx2.URL:
    """People copy the address with the API's own path on it."""
    try:
        url = httpx2.URL(address.rstrip("/").removesuffix("/servers").removesuffix("/v0.1"))
        has_host = bool(url.host) and "%" not in url.host and (url.port or 0) < 2**16
        is_sound = has_host and not (url.query or url.fragment)
    except httpx2.InvalidURL, ValueError:
        is_sound = False
    if not is_sound or url.scheme not in ("http", "https"):
        raise Refusal("invalid", "A registry's address is an https:// URL without a query.")
    if url.scheme == "http" and not _is_loopback(url.host):
        message = (
            "A registry says what to run, so it must use https:// unless it is on this machine."
        )
        raise Refusal("invalid", message)
    return url


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
