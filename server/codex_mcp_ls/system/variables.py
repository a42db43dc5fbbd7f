"""Environment variables, whose names ignore case on Windows."""

from collections.abc import Iterator, Mapping, MutableMapping

from codex_mcp_ls.system import WINDOWS

_UNIX = "HOME LOGNAME PATH SHELL USER LANG LC_ALL TERM TMPDIR TZ __CF_USER_TEXT_ENCODING"
_WINDOWS = (
    "PATH PATHEXT SHELL COMSPEC SYSTEMROOT WINDIR SYSTEMDRIVE USERNAME USERDOMAIN USERPROFILE "
    "HOMEDRIVE HOMEPATH PROGRAMFILES PROGRAMFILES(X86) PROGRAMW6432 PROGRAMDATA LOCALAPPDATA "
    "APPDATA TEMP TMP TMPDIR POWERSHELL PWSH"
)
# Those that Codex gives every server, since few programs run without them.
BASIC_NAMES = (_WINDOWS if WINDOWS else _UNIX).split()


class _CaselessVariables(MutableMapping[str, str]):
    """Variables as Windows keeps them. A name is listed as it was last written."""

    def __init__(self) -> None:
        self._pairs: dict[str, tuple[str, str]] = {}

    def __getitem__(self, name: str) -> str:
        return self._pairs[name.upper()][1]

    def __setitem__(self, name: str, value: str) -> None:
        self._pairs[name.upper()] = name, value

    def __delitem__(self, name: str) -> None:
        del self._pairs[name.upper()]

    def __iter__(self) -> Iterator[str]:
        return (name for name, _ in self._pairs.values())

    def __len__(self) -> int:
        return len(self._pairs)


def environment_of(*layers: Mapping[str, str]) -> MutableMapping[str, str]:
    """These variables, the later ones winning, to be looked up as this system would."""
    merged: MutableMapping[str, str] = _CaselessVariables() if WINDOWS else {}
    for layer in layers:
        merged.update(layer)
    return merged


def folded_name(name: str) -> str:
    """The same for all names that stand for one variable."""
    return name.upper() if WINDOWS else name
