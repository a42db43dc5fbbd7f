"""Remembers the logins made through us, so that a row can show one when Codex cannot be asked.

We never read Codex's tokens. A note lapses when its file of them changes without us, as after
`codex mcp logout`; with the system's keyring there is no such sign. Notes are disposable.
"""

import contextlib
import os
from collections.abc import Iterator

import msgspec

from codex_mcp_ls.config.context import Context
from codex_mcp_ls.config.disk import changed_at, read_file
from codex_mcp_ls.config.servers import Server
from codex_mcp_ls.edits.state_folder import history_folder, open_private
from codex_mcp_ls.redact.masking import masked_target


class Logins:
    """The notes of one Codex home. `addresses` has the masked URL of each login, by name."""

    def __init__(self, context: Context) -> None:
        self._path = os.path.join(history_folder(context), "logins")
        self._tokens = os.path.join(context.home, ".credentials.json")
        self.addresses: dict[str, str] = {}
        self.read()

    def read(self) -> bool:
        """Catch up with our other processes, and tell whether anything has changed."""
        before, self.addresses = self.addresses, {}
        if isinstance(data := read_file(self._path), bytes):
            with contextlib.suppress(ValueError):
                stamp, addresses = msgspec.json.decode(data, type=tuple[int | None, dict[str, str]])
                self.addresses = addresses if stamp == changed_at(self._tokens) else {}
        return self.addresses != before

    def has(self, server: Server) -> bool:
        address = self.addresses.get(server.name)
        return address is not None and address == masked_target(server.settings)

    @contextlib.contextmanager
    def changing(self, server: Server, logs_in: bool) -> Iterator[None]:
        """Note the login or logout that the block makes, if it succeeds."""
        self.read()
        addresses = {name: url for name, url in self.addresses.items() if name != server.name}
        yield
        if logs_in:
            addresses[server.name] = masked_target(server.settings)
        with contextlib.suppress(OSError), open(self._path, "wb", opener=open_private) as file:
            file.write(msgspec.json.encode((changed_at(self._tokens), addresses)))
        self.read()
