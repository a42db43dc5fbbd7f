"""The headers that Codex sends to an HTTP server, from the entry, variables and header helper."""

import re
import time

import anyio
import msgspec

from codex_mcp_ls.config.launch import child_environment, unstartable_helper
from codex_mcp_ls.probe.evidence import Evidence, Failure, Tail
from codex_mcp_ls.probe.limits import HELPER_SECONDS, MAX_HELPER_BYTES
from codex_mcp_ls.probe.process import describe_exit, running
from codex_mcp_ls.probe.result import Target
from codex_mcp_ls.redact.credentials import is_variable_name
from codex_mcp_ls.redact.masking import MIN_LENGTH, secret_values, text_secrets

_RESERVED = (
    "accept connection content-encoding content-length content-type host keep-alive last-event-id "
    "mcp-protocol-version mcp-session-id origin proxy-connection referer te trailer "
    "transfer-encoding upgrade"
)
_WORD_BUT_NO_KEY = rf'[^\s"{{}}]{{{MIN_LENGTH},}}+(?!"\s*:)'


def configured_headers(target: Target) -> dict[str, str]:
    """Names are in lower case. Like Codex, we skip what no request could carry."""
    settings, environment = target.settings, target.environment
    pairs = list(settings.get("http_headers", {}).items())
    for name, variable in settings.get("env_http_headers", {}).items():
        if environment.get(variable, "").strip():
            pairs.append((name, environment[variable]))
    headers = {name.lower(): value for name, value in pairs if _is_valid(name, value)}
    if (variable := settings.get("bearer_token_env_var")) is not None:
        token = environment.get(variable)
        if not token or not _is_valid("authorization", token):
            problem = "is not set" if token is None else "is empty"
            problem = "holds a line break or control character" if token else problem
            shown = variable if is_variable_name(variable) else "that bearer_token_env_var names"
            raise Failure("missing-variable", f"The token variable {shown} {problem}.")
        headers["authorization"] = f"Bearer {token}"
    return headers


async def add_helper_headers(configured: dict[str, str], evidence: Evidence) -> dict[str, str]:
    """The helper's headers replace configured ones, except for Authorization."""
    if "http_headers_helper" not in evidence.target.settings:
        return configured
    if reason := unstartable_helper(evidence.target.settings):
        raise _failure(reason)
    evidence.activity = "its header helper"
    with evidence.startup_clock(time.monotonic()):
        output = await _run_helper(evidence)
    try:
        printed = msgspec.json.decode(output, type=dict[str, str])
    except ValueError:
        raise _failure("did not print a JSON object of strings.") from None
    headers = {name.lower(): value for name, value in printed.items()}
    evidence.secrets |= secret_values({"http_headers": printed}, {})
    if len(headers) < len(printed):
        raise _failure("printed one header twice.")
    if not all(_is_valid(name, value) for name, value in headers.items()):
        raise _failure("printed an invalid header name or value.")
    if reserved := headers.keys() & _RESERVED.split():
        raise _failure(f"printed the reserved header {min(reserved)}.")
    # What a working helper says on stderr is not about the server, and may hold credentials.
    evidence.stderr = Tail()
    if "authorization" in configured:
        headers.pop("authorization", None)
    return configured | headers


async def _run_helper(evidence: Evidence) -> bytes:
    settings, environment = evidence.target.settings, evidence.target.environment
    helper = settings["http_headers_helper"]
    variables = settings.get("http_headers_helper_env_vars", ())
    env = child_environment({"env_vars": variables}, environment)
    cwd = evidence.target.cwd
    output = b""
    try:
        # A helper that is given variables is one executable, with no shell to expand them.
        async with running([helper] if variables else helper, evidence, cwd=cwd, env=env) as child:
            await child.stdin.aclose()
            with anyio.fail_after(HELPER_SECONDS):
                async for chunk in child.stdout:
                    output += chunk
                    if len(output) > MAX_HELPER_BYTES:
                        raise _failure(f"printed more than {MAX_HELPER_BYTES >> 10} KiB.")
                code = await child.process.wait()
            await child.settle()
    except TimeoutError:
        raise _failure(f"did not finish within {HELPER_SECONDS} s.") from None
    except (OSError, ValueError) as error:
        raise _failure(f"cannot be started: {getattr(error, 'strerror', error)}.") from None
    finally:
        # Output that we cannot use is as secret as any, and so is a token in a shell's trace.
        start = output[:4096].decode(errors="replace")
        evidence.secrets.update(re.findall(_WORD_BUT_NO_KEY, start))
        evidence.secrets.update(text_secrets(evidence.stderr.text(evidence.secrets)))
    if code:
        raise _failure(describe_exit(code) + evidence.last_words(), code)
    return output


def _is_valid(name: str, value: str) -> bool:
    is_token = re.fullmatch(r"[\w!#$%&'*+.^`|~-]+", name, re.ASCII)
    return bool(is_token) and not re.search(r"[\x00-\x08\x0a-\x1f\x7f\ud800-\udfff]", value)


def _failure(predicate: str, exit_code: int | None = None) -> Failure:
    return Failure("header-helper", f"Its header helper {predicate}", exit_code=exit_code)
