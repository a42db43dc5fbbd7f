"""The proxy and certificates that Codex's environment selects, which may not be our own."""

import functools
import ipaddress
import re
import ssl
from collections.abc import Mapping

import anyio.to_thread
import httpx2

from codex_mcp_ls.probe.evidence import Evidence, Failure
from codex_mcp_ls.redact.masking import url_secrets

# The extension basicConstraints with CA:TRUE, in DER.
_AUTHORITY_FLAG = rb"(?s)\x06\x03\x55\x1d\x13(?:\x01\x01.)?\x04.\x30.\x01\x01\xff"


async def route_to(url: httpx2.URL, evidence: Evidence) -> httpx2.AsyncHTTPTransport:
    environment = evidence.target.environment
    proxy = proxy_for(url, environment)
    evidence.secrets.update(url_secrets(proxy or ""))
    bundle = _bundle(environment)

    def build() -> httpx2.AsyncHTTPTransport:
        return httpx2.AsyncHTTPTransport(verify=_trust(bundle), proxy=proxy, trust_env=False)

    try:
        return await anyio.to_thread.run_sync(build)
    except OSError as error:
        message = f"The certificates in {bundle} cannot be loaded: {error.strerror}."
        raise Failure("unreachable", message) from None
    except ValueError, ImportError, httpx2.InvalidURL:
        message = "Only Codex can tell, as its proxy is of a kind that a probe cannot use."
        raise Failure("unreachable", message, inconclusive=True) from None


def proxy_for(url: httpx2.URL, environment: Mapping[str, str]) -> str | None:
    if (variable := proxy_variable(url, environment)) is None:
        return None
    proxy = environment[variable]
    return proxy if "://" in proxy else f"http://{proxy}"


def proxy_variable(url: httpx2.URL, environment: Mapping[str, str]) -> str | None:
    """The variable that sends requests for this address to a proxy."""

    def first_set(*kinds: str) -> str | None:
        names = (name for kind in kinds for name in (f"{kind}_proxy".upper(), f"{kind}_proxy"))
        return next((name for name in names if environment.get(name)), None)

    exempt = environment.get(first_set("no") or "", "").split(",")
    is_exempt = any(_is_exempt(url.host, entry.strip()) for entry in exempt)
    return None if is_exempt else first_set(url.scheme, "all")


def presents_an_authority(response: httpx2.Response, evidence: Evidence) -> bool:
    """With a bundle of its own, Codex uses a TLS library that refuses a CA's certificate."""
    stream = response.extensions.get("network_stream")
    connection = stream and stream.get_extra_info("ssl_object")
    if not connection or not _bundle(evidence.target.environment):
        return False
    return bool(re.search(_AUTHORITY_FLAG, connection.getpeercert(True) or b""))


def _bundle(environment: Mapping[str, str]) -> str | None:
    return environment.get("CODEX_CA_CERTIFICATE") or environment.get("SSL_CERT_FILE")


def _is_exempt(host: str, entry: str) -> bool:
    """An entry of NO_PROXY is a network, a domain with its subdomains, or a star for all."""
    try:
        return ipaddress.ip_address(host) in ipaddress.ip_network(entry, strict=False)
    except ValueError:
        domain = entry.lstrip(".").lower()
        return entry == "*" or (bool(domain) and f".{host}".endswith(f".{domain}"))


@functools.cache
def _trust(bundle: str | None) -> ssl.SSLContext:
    """The system judges a certificate. Given a bundle, Codex takes only the system's roots."""
    if not bundle:
        return httpx2.create_ssl_context(trust_env=False)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.load_default_certs()
    context.load_verify_locations(bundle)
    return context
