"""The SDK's streamable HTTP transport, over a client that bounds and explains each response."""

import contextlib
import re
import ssl
from collections.abc import AsyncIterator
from urllib.parse import unquote

import anyio
import anyio.lowlevel
import httpx2
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.jsonrpc_dispatcher import JSONRPCDispatcher
from mcp.shared.transport_context import TransportContext
from mcp.types import jsonrpc_message_adapter

from codex_mcp_ls.codex.causes import PRIVATE_AUTHORITY
from codex_mcp_ls.probe.evidence import Evidence, Failure
from codex_mcp_ls.probe.headers import add_helper_headers, configured_headers
from codex_mcp_ls.probe.limits import GRACE_SECONDS, HTTP_RETRY_SECONDS, OVERTIME_SECONDS
from codex_mcp_ls.probe.network import presents_an_authority, proxy_variable, route_to
from codex_mcp_ls.probe.session import CLIENT
from codex_mcp_ls.redact.masking import masked_target, url_secrets

_EVENT_STREAM = "text/event-stream"
_TRANSIENT = (408, 429, 500, 502, 503, 504)
_GATEWAY = (407, 502, 503, 504)
# For a certificate that is self-signed or from an unknown authority: OpenSSL's codes, then the two
# of Windows, then that of macOS.
_UNKNOWN_ISSUER = (2, 18, 19, 20, 21, 0x800B0109, 0x800B010A, -67843)
_MAX_REDIRECTS = 10
_MAX_ACKNOWLEDGEMENT_BYTES = 64 * 1024


@contextlib.asynccontextmanager
async def connect(evidence: Evidence) -> AsyncIterator[JSONRPCDispatcher[TransportContext]]:
    url = _parse_url(evidence.target.settings["url"])
    if url is None:
        raise Failure("unreachable", "Its url is not a valid http:// or https:// address.")
    configured = configured_headers(evidence.target)
    headers = {"user-agent": CLIENT["name"]} | await add_helper_headers(configured, evidence)
    wire = _Wire(await route_to(url, evidence), evidence, "authorization" in configured)
    client = httpx2.AsyncClient(
        headers={name.encode(): value.strip(" \t").encode() for name, value in headers.items()},
        transport=wire,
        timeout=None,
        max_redirects=_MAX_REDIRECTS,
        trust_env=False,
    )
    transport = streamable_http_client(
        str(url), http_client=client, max_sse_event_size=None, keep_open_on_network_error=True
    )
    async with client, transport as streams:
        yield JSONRPCDispatcher(*streams)


class _Wire(httpx2.AsyncBaseTransport):
    """The HTTP layer under the SDK, which retries as Codex does and notes why a request failed.

    The SDK itself reports most HTTP failures alike.
    """

    def __init__(self, route: httpx2.AsyncHTTPTransport, evidence: Evidence, has_token: bool):
        self._route, self._evidence, self._has_token = route, evidence, has_token

    async def aclose(self) -> None:
        await self._route.aclose()

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        if request.method == "DELETE":
            with anyio.move_on_after(GRACE_SECONDS):
                await (await self._route.handle_async_request(request)).aclose()
            return httpx2.Response(204)
        response = await (self._post if request.method == "POST" else self._send)(request)
        headers = [pair for pair in response.headers.raw if pair[0].lower() != b"content-encoding"]
        body = _BoundedBody(response, self._evidence)
        return httpx2.Response(response.status_code, headers=headers, stream=body)

    async def _send(self, request: httpx2.Request) -> httpx2.Response:
        return await self._route.handle_async_request(request)

    async def _post(self, request: httpx2.Request) -> httpx2.Response:
        evidence = self._evidence
        evidence.explanation = None
        message = await request.aread()
        try:
            response = await self._send(request)
            # A tool call may have had its effect, so it is never repeated.
            for pause in () if b'"tools/call"' in message else HTTP_RETRY_SECONDS:
                if response.status_code in _TRANSIENT:
                    await self._note(request, response)
                    await response.aclose()
                    await anyio.sleep(pause)
                    evidence.explanation = None
                    response = await self._send(request)
        except httpx2.RequestError as error:
            failure = self._network_failure(request.url, error)
            evidence.explanation = lambda: failure
            raise
        await self._note(request, response)
        self._check_certificate(request.url, response)
        if b'"notifications/initialized"' in message:
            await self._check_acknowledgement(response)
            if response.is_success:
                await response.aclose()
                return httpx2.Response(202)
        return response

    async def _check_acknowledgement(self, response: httpx2.Response) -> None:
        """The SDK ignores the answer to a notification, and Codex does not."""
        evidence, status = self._evidence, response.status_code
        explained = evidence.explanation() if response.is_error and evidence.explanation else None
        if explained and explained.cause != "http-error":
            failure = explained
        elif explained or (
            response.is_success and status not in (202, 204) and not await _is_message(response)
        ):
            message = (
                f"It answers notifications/initialized with HTTP {status}, which Codex rejects."
            )
            cure = "The server must answer 202, with no body."
            failure = Failure(explained.cause if explained else "protocol", message, cure=cure)
        else:
            return
        evidence.step = "handshake"
        evidence.conclude(failure)

    def _check_certificate(self, url: httpx2.URL, response: httpx2.Response) -> None:
        if url.scheme == "https" and presents_an_authority(response, self._evidence):
            message = "Its certificate is marked CA:TRUE, which Codex does not accept of a server."
            cure = "Issue one with `basicConstraints=CA:FALSE` and a `subjectAltName`."
            self._evidence.conclude(Failure("certificate", message, final=True, cure=cure))

    async def _note(self, request: httpx2.Request, response: httpx2.Response) -> None:
        evidence, status = self._evidence, response.status_code
        evidence.http_status = status
        answer = f"HTTP {status} {httpx2.codes.get_reason_phrase(status)}".strip()
        if response.is_success:
            return
        if response.has_redirect_location:
            failure = self._redirect_failure(request.url, response.headers["location"], status)
        elif status in (401, 403) and self._has_token:
            failure = Failure("unauthorized", f"It rejected the token with {answer}.")
        elif status in (401, 403):
            message = f"It wants a login ({answer}), and only Codex can tell whether it has one."
            failure = Failure("unauthorized", message, inconclusive=True)
        elif status < 406 and evidence.step == "handshake" and await self._is_legacy(request):
            url = evidence.target.settings["url"]
            guess = re.sub(r"^([^?#]*[^/?#])/sse/?(?=$|[?#])", r"\1/mcp", url)
            message = "It is a legacy SSE endpoint, and Codex speaks only streamable HTTP."
            failure = Failure("legacy-sse", message, ("url", guess) if guess != url else None)
        elif status in _GATEWAY and (proxy := self._proxy_variable(request.url)):
            message = f"The proxy in {proxy} was asked for it, and answered {answer}."
            failure = Failure("proxy", message, cure=_bypass(request.url))
        else:
            failure = Failure("http-error", f"It answered {answer} during {evidence.activity}.")
        evidence.explanation = lambda: failure

    async def _is_legacy(self, post: httpx2.Request) -> bool:
        """A legacy server answers a GET with an event that says where to post."""
        get = httpx2.Request("GET", post.url, headers=post.headers)
        get.headers["accept"] = _EVENT_STREAM
        del get.headers["content-length"]
        with anyio.move_on_after(OVERTIME_SECONDS), contextlib.suppress(httpx2.RequestError):
            async with contextlib.aclosing(await self._send(get)) as response:
                start = b""
                async for chunk in response.aiter_bytes():
                    start += chunk
                    if re.search(rb"(?m)^event: ?endpoint", start):
                        return True
                    if len(start) > 4096:
                        break
        return False

    def _redirect_failure(self, source: httpx2.URL, location: str, status: int) -> Failure:
        target = _parse_url(location, source)
        if target is None:
            return Failure("redirect", f"It redirects with HTTP {status} to an invalid address.")
        if status in (307, 308) and (source.scheme, source.netloc) == (
            target.scheme,
            target.netloc,
        ):
            # Such a redirect is followed, so it is to blame only if they never end.
            return Failure("redirect", f"It redirects more than {_MAX_REDIRECTS} times.")
        bare = target.copy_with(userinfo=b"", query=None, fragment=None)
        shown = masked_target({"url": str(bare)})
        message = f"It redirects to {shown} with HTTP {status}, which Codex does not follow."
        own, text = unquote(self._evidence.target.settings["url"]), unquote(str(target))
        sensitive = {*self._evidence.secrets, *url_secrets(text), *target.params.values()}
        adds_secret = any(value in text and value not in own for value in sensitive)
        downgrades = (source.scheme, target.scheme) == ("https", "http")
        safe = not adds_secret and not downgrades and text != own
        return Failure("redirect", message, ("url", str(target)) if safe else None)

    def _network_failure(self, url: httpx2.URL, error: BaseException) -> Failure:
        place = url.netloc.decode()
        cure = None
        if proxy := self._proxy_variable(url):
            place, cure = f"the proxy in {proxy} for {place}", _bypass(url)
        while cause := error.__cause__ or error.__context__:
            error = cause.exceptions[0] if isinstance(cause, BaseExceptionGroup) else cause
            if isinstance(error, OSError) and error.errno:
                break
        if isinstance(error, ssl.SSLCertVerificationError):
            message = (
                f"The certificate of {url.netloc.decode()} is not accepted: {error.verify_message}."
            )
            is_unknown = error.verify_code in _UNKNOWN_ISSUER
            return Failure("certificate", message, cure=PRIVATE_AUTHORITY if is_unknown else None)
        if isinstance(error, ConnectionRefusedError):
            return Failure("refused", f"The connection to {place} was refused.", cure=cure)
        reason = (getattr(error, "strerror", None) or str(error) or "it was closed").rstrip(".")
        return Failure("unreachable", f"The connection to {place} failed: {reason}.", cure=cure)

    def _proxy_variable(self, url: httpx2.URL) -> str | None:
        return proxy_variable(url, self._evidence.target.environment)


def _bypass(url: httpx2.URL) -> str:
    return f"If it needs no proxy, add {url.host} to NO_PROXY where Codex is started."


async def _is_message(response: httpx2.Response) -> bool:
    """Whether the body is one JSON-RPC message. This uses the body up."""
    if "json" not in response.headers.get("content-type", "").lower():
        return False
    body = b""
    async for chunk in response.aiter_bytes():
        if len(body := body + chunk) > _MAX_ACKNOWLEDGEMENT_BYTES:
            break
    try:
        return bool(jsonrpc_message_adapter.validate_json(body))
    except ValueError:
        return False


class _BoundedBody(httpx2.AsyncByteStream):
    """A response body that ends at our limits. It counts decoded bytes, which may be far more."""

    def __init__(self, response: httpx2.Response, evidence: Evidence) -> None:
        self._response, self._evidence = response, evidence

    async def __aiter__(self) -> AsyncIterator[bytes]:
        is_events = _EVENT_STREAM in self._response.headers.get("content-type", "").lower()
        async for chunk in self._response.aiter_bytes():
            lines = max(chunk.count(b"\n"), chunk.count(b"\r")) if is_events else 0
            if not self._evidence.admit("the connection", len(chunk), lines):
                raise httpx2.ReadError("Too much output")
            await anyio.lowlevel.checkpoint()
            yield chunk

    async def aclose(self) -> None:
        await self._response.aclose()


def _parse_url(text: str, base: httpx2.URL | None = None) -> httpx2.URL | None:
    try:
        url = base.join(text) if base else httpx2.URL(text.strip())
    except httpx2.InvalidURL, ValueError:
        return None
    is_valid = url.scheme in ("http", "https") and url.host and 0 <= (url.port or 0) < 2**16
    return url if is_valid else None
