"""The shapes that Codex demands of a server's replies. Anything else in a reply is ignored."""

from typing import Any, Literal

import msgspec
from msgspec import Struct, field

from codex_mcp_ls.probe.evidence import Failure
from codex_mcp_ls.probe.limits import MAX_NESTING

Json = dict[str, Any]


class _Icon(Struct, rename="camel"):
    """What Codex demands of an icon."""

    src: str
    mime_type: str | None = None
    sizes: list[str] | None = None


class _Listing(Struct, rename="camel"):
    """The capability to list tools or prompts."""

    list_changed: bool | None = None


class _Resources(_Listing):
    """The capability to list resources."""

    subscribe: bool | None = None


class _Capabilities(Struct):
    """The types that Codex demands of the capabilities that it knows."""

    tools: _Listing | None = None
    prompts: _Listing | None = None
    resources: _Resources | None = None
    logging: Json | None = None
    completions: Json | None = None
    experimental: dict[str, Json] | None = None
    extensions: dict[str, Json] | None = None


class _Implementation(Struct, rename="camel"):
    """A server's name and version, both of which Codex demands."""

    name: str
    version: str
    title: str | None = None
    description: str | None = None
    website_url: str | None = None
    icons: list[_Icon] | None = None


class Initialized(Struct, rename="camel"):
    """What Codex demands of a reply to `initialize`."""

    protocol_version: str
    capabilities: _Capabilities
    server_info: _Implementation
    instructions: str | None = None
    meta: Json | None = field(default=None, name="_meta")


class Discovered(Struct, rename="camel"):
    """What Codex demands of a reply to `server/discover`."""

    supported_versions: list[str]
    capabilities: _Capabilities
    result_type: str
    ttl_ms: float
    cache_scope: Literal["public", "private"]
    instructions: str | None = None
    meta: Json | None = field(default=None, name="_meta")


class _Annotations(Struct, rename="camel"):
    """The types that Codex demands of a tool's hints."""

    title: str | None = None
    read_only_hint: bool | None = None
    destructive_hint: bool | None = None
    idempotent_hint: bool | None = None
    open_world_hint: bool | None = None


class Page(Struct, rename="camel"):
    """What Codex demands of a page of a list, besides its items."""

    result_type: str | None = None
    ttl_ms: float | None = None
    cache_scope: Literal["public", "private"] | None = None
    meta: Json | None = field(default=None, name="_meta")


class Named(Struct, rename="camel"):
    """An item in a list of tools, resources or prompts."""

    name: str


class ToolShape(Named):
    """What Codex demands of an item in `tools/list`."""

    input_schema: Json
    title: str | None = None
    description: str | None = None
    output_schema: Json | None = None
    annotations: _Annotations | None = None
    icons: list[_Icon] | None = None
    meta: Json | None = field(default=None, name="_meta")


class _Hints(Struct):
    """What Codex demands of a content block's annotations."""

    audience: list[Literal["user", "assistant"]] | None = None
    priority: float | None = None


class _Block(Struct, tag_field="type", rename="camel", kw_only=True):
    """One block of a tool's result."""

    annotations: _Hints | None = None
    meta: Json | None = field(default=None, name="_meta")


class _Text(_Block, tag="text"):
    """A block of text."""

    text: str


class _Image(_Block, tag="image"):
    """An image, in base64."""

    data: str
    mime_type: str


class _Audio(_Image, tag="audio"):
    """A sound, in base64."""


class _Contents(Struct):
    """The text or bytes of a resource."""

    uri: str
    text: str | None = None
    blob: str | None = None

    def __post_init__(self) -> None:
        if self.text is None and self.blob is None:
            raise ValueError("Expected text or blob")


class _Embedded(_Block, tag="resource"):
    """A resource with its contents."""

    resource: _Contents


class _Link(_Block, tag="resource_link"):
    """A reference to a resource."""

    uri: str
    name: str


class _Called(Struct, rename="camel"):
    """What Codex demands of a reply to `tools/call`."""

    content: list[_Text | _Image | _Audio | _Embedded | _Link] | None = None
    is_error: bool | None = None
    result_type: Literal["complete"] | None = None
    meta: Json | None = field(default=None, name="_meta")


def check[T](value: object, shape: type[T], subject: str) -> T:
    try:
        return msgspec.convert(value, shape)
    except msgspec.ValidationError as error:
        raise make_rejection(subject, str(error).replace("`", "")) from None


def check_call_result(reply: Json) -> None:
    check(reply, _Called, "result")
    is_empty = all(reply.get(key) is None for key in ("content", "isError", "_meta"))
    # Codex accepts the protocol's empty result, which has no other member.
    if is_empty and "structuredContent" not in reply and reply.keys() - {"resultType"}:
        raise make_rejection("result", "it has no content")


def check_nesting(reply: Json, subject: str) -> None:
    """The message around a reply is the first level."""
    level: list[Any] = [reply]
    for _ in range(MAX_NESTING - 1):
        children = (c for item in level for c in (item.values() if type(item) is dict else item))
        if not (level := [child for child in children if isinstance(child, dict | list)]):
            return
    raise make_rejection(subject, f"it is nested more than {MAX_NESTING} deep")


def make_rejection(subject: str, problem: str) -> Failure:
    message = f"Codex would reject its {subject}: {problem}."
    cure = "No setting helps: try another version of the server, or tell its author."
    return Failure("protocol", message, final=True, cure=cure)
