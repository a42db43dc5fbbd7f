"""What Codex would load in one folder, with the origin of every value."""

import os
from functools import cached_property, reduce
from typing import Any

from msgspec import Struct

from codex_mcp_ls.config.context import Context
from codex_mcp_ls.config.disk import Observations
from codex_mcp_ls.config.installed import Installed
from codex_mcp_ls.config.layers import FLAGS, Layer
from codex_mcp_ls.config.requirements import Requirements
from codex_mcp_ls.config.servers import Server
from codex_mcp_ls.config.shapes import Problem
from codex_mcp_ls.redact.text import plain
from codex_mcp_ls.toml.document import Table, lookup, merge, merged_at
from codex_mcp_ls.toml.locator import KeyPath


class Snapshot(Struct, frozen=True, eq=False, dict=True):
    """The configuration at one moment: its files, the servers they make, and what Codex refuses.

    `layers` are lowest first, and `servers` are sorted by name. `disk` tells when it is outdated.
    `set_files` are our own, and are not among the `files`. Another host has none.
    """

    context: Context
    layers: tuple[Layer, ...]
    requirements: Requirements
    servers: dict[str, Server]
    problems: tuple[Problem, ...]
    installed: Installed
    disk: Observations
    set_files: tuple[Layer, ...] = ()

    @property
    def loads(self) -> bool:
        return not self.problems

    @cached_property
    def active(self) -> list[Layer]:
        return [layer for layer in self.layers if layer.active]

    @cached_property
    def files(self) -> dict[str, Layer]:
        return {layer.path: layer for layer in (*self.layers, *self.requirements.layers)}

    @cached_property
    def user(self) -> Layer:
        return next(layer for layer in self.layers if layer.kind == "user")

    @cached_property
    def projects(self) -> list[Layer]:
        """From the project's root down to the working folder."""
        return [layer for layer in self.layers if layer.kind == "project"]

    @cached_property
    def version(self) -> str:
        """Changes with any byte of any layer."""
        import hashlib  # It loads OpenSSL, which a plain listing can do without.

        digest = hashlib.sha256()
        for layer in self.files.values():
            digest.update(b"%d:%b" % (len(layer.data or b""), layer.data or b""))
        return f"sha256:{digest.hexdigest()}"

    def layer_at(self, file: str) -> Layer | None:
        """The layer that a file is, by any of its names."""
        return self.layer_with(os.path.realpath(file))

    def layer_with(self, real: str) -> Layer | None:
        layers = (*self.files.values(), *self.set_files)
        return next((layer for layer in layers if layer.real == real), None)

    def set_file(self, path: str) -> Layer | None:
        return next((file for file in self.set_files if file.path == path), None)

    def merged(self) -> Table:
        return reduce(merge, (layer.values for layer in self.active), {})

    def value(self, path: KeyPath) -> Any:
        return merged_value(self.active, path)

    def decider(self, path: KeyPath) -> Layer | None:
        """The layer whose value at `path` wins."""
        layers = reversed(self.active)
        return next((layer for layer in layers if lookup(layer.values, path) is not None), None)

    def file_of(self, problem: Problem) -> str:
        return problem.file or (self.decider(problem.path) or self.user).path

    def short(self, file: str) -> str:
        return short_path(file, self.context)

    def place(self, file: str, path: KeyPath) -> str:
        """The file and line of a key, for a message."""
        line = self.line_of(file, path)
        return self.short(file) + (f":{line}" if line else "")

    def line_of(self, file: str, path: KeyPath) -> int | None:
        """Counts from 1. None if the file does not spell the key."""
        layer = self.files.get(file)
        span = layer.document.key_span(path) if layer and path else None
        return layer.document.line_and_column(span[0])[0] if layer and span else None

    def describe(self, problem: Problem) -> str:
        return f"{self.place(self.file_of(problem), problem.path)}: {problem.message}"


def merged_value(layers: list[Layer], path: KeyPath) -> Any:
    return merged_at([layer.values for layer in layers], path)


def short_path(file: str, context: Context) -> str:
    if file == FLAGS:
        return "a -c flag"
    if file.startswith(context.user_dir + os.sep):
        file = "~" + file.removeprefix(context.user_dir)
    return plain(file)
