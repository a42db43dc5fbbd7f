"""Where Codex would run: the inputs that decide which files it reads."""

import os
from collections.abc import Mapping, Sequence

from msgspec import Struct

from codex_mcp_ls.system import WINDOWS
from codex_mcp_ls.system.folders import (
    administrators_folder,
    managed_preferences,
    user_folder,
    working_folder,
)
from codex_mcp_ls.system.variables import environment_of


class Context(Struct, frozen=True):
    """The folder, home, profile and flags of one run of Codex, and the files that follow from them.

    All paths are absolute. `cwd` is spelt as Codex sees it.
    """

    cwd: str
    home: str
    system_dir: str
    environ: Mapping[str, str]
    profile: str | None = None
    overrides: tuple[str, ...] = ()
    # A file to check as if it were the user's.
    stand_in: str | None = None
    # On a Mac, the property lists of managed preferences. The first that has a key decides it.
    preference_files: tuple[str, ...] = ()

    @property
    def user_file(self) -> str:
        return self.stand_in or self.home_file

    @property
    def home_file(self) -> str:
        return os.path.join(self.home, "config.toml")

    @property
    def profile_file(self) -> str | None:
        return self.profile and os.path.join(self.home, f"{self.profile}.config.toml")

    @property
    def system_file(self) -> str:
        return os.path.join(self.system_dir, "config.toml")

    @property
    def managed_file(self) -> str | None:
        """Codex for Windows has none."""
        return None if WINDOWS else os.path.join(self.system_dir, "managed_config.toml")

    @property
    def requirements_file(self) -> str:
        return os.path.join(self.system_dir, "requirements.toml")

    @property
    def daemon_socket(self) -> str:
        return daemon_socket(self.home)

    @property
    def dotenv_file(self) -> str:
        return os.path.join(self.home, ".env")

    @property
    def user_dir(self) -> str:
        """The folder that `~` stands for."""
        return user_folder(self.environ)

    def expanded(self, path: str) -> str:
        """The path with that folder in place of a leading `~`."""
        has_tilde = path == "~" or path.startswith(("~/", f"~{os.sep}"))
        return self.user_dir + path[1:] if has_tilde else path


def make_context(
    cwd: str = ".",
    profile: str | None = None,
    overrides: Sequence[str] = (),
    environ: Mapping[str, str] | None = None,
) -> Context:
    environ = environment_of(os.environ if environ is None else environ)
    chosen_home = environ.get("CODEX_HOME")
    default_home = os.path.join(user_folder(environ), ".codex")
    system_dir = environ.get("CODEX_MCP_LS_SYSTEM_DIR") or administrators_folder(environ)
    return Context(
        cwd=working_folder(cwd),
        home=os.path.realpath(chosen_home) if chosen_home else default_home,
        system_dir=os.path.abspath(system_dir),
        environ=environ,
        profile=profile or None,
        overrides=tuple(overrides),
        preference_files=managed_preferences(environ),
    )


def daemon_socket(home: str) -> str:
    return os.path.join(home, "app-server-control", "app-server-control.sock")


def cache_dir() -> str:
    """Our private, disposable cache. It is created on first use."""
    import platformdirs

    folder = platformdirs.user_cache_dir("codex-mcp-ls", appauthor=False)
    os.makedirs(folder, mode=0o700, exist_ok=True)
    return folder
