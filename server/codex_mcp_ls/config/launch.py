"""What Codex gives a server when it starts it: variables, folder and time."""

import os
import re
from collections.abc import Mapping
from typing import Any

from codex_mcp_ls.config.context import Context
from codex_mcp_ls.config.disk import read_file
from codex_mcp_ls.system import WINDOWS
from codex_mcp_ls.system.variables import BASIC_NAMES, environment_of

Settings = Mapping[str, Any]

DEFAULT_STARTUP_SECONDS = 30
DEFAULT_TOOL_SECONDS = 300

_CERTIFICATES = (
    "CODEX_CA_CERTIFICATE SSL_CERT_FILE NODE_EXTRA_CA_CERTS REQUESTS_CA_BUNDLE CURL_CA_BUNDLE "
    "GIT_SSL_CAINFO PIP_CERT CARGO_HTTP_CAINFO BUNDLE_SSL_CA_CERT npm_config_cafile "
    "NPM_CONFIG_CAFILE"
)
INHERITED = (*BASIC_NAMES, *_CERTIFICATES.split())


def codex_environment(context: Context) -> Mapping[str, str]:
    """The variables of a Codex started from our environment, with its `.env` loaded."""
    environment = environment_of(context.environ)
    if isinstance(data := read_file(context.dotenv_file), bytes):
        from codex_mcp_ls.config.dotenv import read_dotenv

        text = data.decode(errors="surrogateescape")
        environment.update(read_dotenv(text, environment).variables)
    return environment


def forwarded_names(settings: Settings) -> list[str]:
    """The names in `env_vars`, in either of its forms."""
    return [e if isinstance(e, str) else e["name"] for e in settings.get("env_vars", ())]


def child_environment(settings: Settings, environment: Mapping[str, str]) -> Mapping[str, str]:
    names = (*INHERITED, *forwarded_names(settings))
    inherited = {name: environment[name] for name in names if name in environment}
    return environment_of(inherited, settings.get("env", {}))


def named_variables(settings: Settings) -> set[str]:
    """The variables that an entry asks Codex for. One that its `env` sets is not among them."""
    names = {*forwarded_names(settings)} - {*settings.get("env", ())}
    names.update(settings.get("env_http_headers", {}).values())
    names.update(settings.get("http_headers_helper_env_vars", ()))
    return names | {settings.get("bearer_token_env_var", "")} - {""}


def delivered_values(settings: Settings, environment: Mapping[str, str]) -> dict[str, str]:
    """The variables that a server's process gets, or the headers of its requests."""
    if "command" in settings:
        remote = [e["name"] for e in settings.get("env_vars", ()) if _is_remote(e)]
        local = {name: value for name, value in environment.items() if name not in remote}
        return dict(child_environment(settings, environment_of(local)))
    headers = {name.lower(): value for name, value in settings.get("http_headers", {}).items()}
    for name, variable in settings.get("env_http_headers", {}).items():
        if environment.get(variable, "").strip():
            headers[name.lower()] = environment[variable]
    if "bearer_token_env_var" in settings:
        # Without its token the server is not reached at all.
        if not (token := environment.get(settings["bearer_token_env_var"])):
            return {}
        headers["authorization"] = f"Bearer {token}"
    return headers


def unstartable_helper(settings: Settings) -> str | None:
    """Why Codex would not run the header helper, as the end of a sentence about it."""
    is_program = settings.get("http_headers_helper", "").lower().endswith(".exe")
    if WINDOWS and settings.get("http_headers_helper_env_vars") and not is_program:
        return "is given variables, so Codex for Windows runs it only if it is an .exe file."
    return None


def variable_name(*words: str) -> str:
    """A name for a new variable, made of these words."""
    name = re.sub(r"[^A-Z0-9]+", "_", "_".join(words).upper()).strip("_")
    return name if name[:1].isalpha() else f"MCP_{name}"


def child_cwd(settings: Settings, cwd: str) -> str:
    return os.path.join(cwd, settings["cwd"]) if "cwd" in settings else cwd


def startup_seconds(settings: Settings) -> float:
    if "startup_timeout_sec" in settings:
        return float(settings["startup_timeout_sec"])
    return float(settings.get("startup_timeout_ms", DEFAULT_STARTUP_SECONDS * 1000)) / 1000


def tool_seconds(settings: Settings) -> float:
    return float(settings.get("tool_timeout_sec", DEFAULT_TOOL_SECONDS))


def _is_remote(forwarded: object) -> bool:
    return isinstance(forwarded, dict) and forwarded.get("source") == "remote"
