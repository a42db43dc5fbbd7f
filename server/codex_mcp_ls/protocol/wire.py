"""The base of every type that crosses the wire."""

from typing import Annotated

from msgspec import Meta, Struct

# The file system's functions raise for a path with a NUL in it.
FilePath = Annotated[str, Meta(pattern=r"^[^\x00]*$")]


class Wire(Struct, rename="camel", kw_only=True):
    """Its fields are spelt in camel case. The manual and the clients' types are made from these
    classes, so a docstring here is written for a client's author."""
