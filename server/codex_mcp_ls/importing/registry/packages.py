"""Turns a package of a `server.json` into the command that runs its exact version."""

import re
from typing import NamedTuple

from codex_mcp_ls.importing.registry.inputs import InputForm, NoFormError, tables_at
from codex_mcp_ls.importing.registry.listings import Listing, field, keyword_at, prose, text_at
from codex_mcp_ls.redact.credentials import is_variable_name
from codex_mcp_ls.toml.document import Table


class Runner(NamedTuple):
    """The program that runs one type of package.

    `name` and `version` are patterns that leave no room for an option, a path, an address or a
    range. `pin` joins the two. An entry may give the runner only the options in `switches`
    and `valued`: any other could choose another package, or leave its value to be taken for one.
    """

    command: str
    first_words: tuple[str, ...]
    name: str
    pin: str
    version: str
    switches: str
    valued: str


_WORD = r"[A-Za-z0-9][A-Za-z0-9._-]*"
_TAG = r"(?!latest$)[A-Za-z0-9_][A-Za-z0-9._-]*"
_DIGEST = r"sha256:[0-9a-f]{64}"
_RELEASE = r"v?[0-9][A-Za-z0-9.!+_-]*"

RUNNERS = {
    "npm": Runner(
        "npx",
        ("-y",),
        rf"(?:@{_WORD}/)?{_WORD}",
        "@",
        r"v?[0-9]+\.[0-9]+\.[0-9]+(?:[-+][A-Za-z0-9.+-]+)?",
        "-q --quiet --silent --prefer-online --prefer-offline --ignore-scripts --legacy-peer-deps",
        "--loglevel",
    ),
    "pypi": Runner(
        "uvx",
        (),
        rf"{_WORD}(?:\[[A-Za-z0-9_,-]+\])?",
        "==",
        _RELEASE,
        "-q --quiet --isolated --refresh -n --no-cache --no-progress --native-tls",
        "-p --python --with --prerelease",
    ),
    "oci": Runner(
        "docker",
        ("run", "-i", "--rm"),
        rf"(?:{_WORD}:[0-9]+/)?{_WORD}(?:/{_WORD})*",
        ":",
        rf"{_TAG}|(?:[A-Za-z0-9._-]+@)?{_DIGEST}",
        "--init --read-only --privileged -q --quiet -P --publish-all",
        "-v --volume --mount --tmpfs -p --publish --network --net --add-host --dns -u --user -w "
        "--workdir --name -h --hostname -l --label --platform --pull -m --memory --cpus --gpus "
        "--shm-size --ipc --pids-limit --ulimit --cap-add --cap-drop --security-opt --group-add "
        "--device --env-file --entrypoint",
    ),
    "nuget": Runner(
        "dnx", ("--yes",), _WORD, "@", _RELEASE, "--allow-roll-forward", "-v --verbosity"
    ),
}

_ARCHIVE = r"(?i).*\.(?:tgz|tar|gz|zip|whl)"
_IMPLIED = ("run", "-y", "--yes", "-i", "--interactive", "--rm", "-it", "-t", "--tty")
# These steer the runner, or from `.env` all of Codex, and not only the server.
_STEERING = (
    r"(?i)PATH|HOME|SHELL|ENV|BASH_ENV|COMSPEC|NODE_OPTIONS|NODE_PATH|PYTHON(?:PATH|HOME|STARTUP)"
    r"|(?:LD|DYLD|NPM_CONFIG|UV|PIP|DOCKER|NUGET|CODEX)_.*|(?:HTTPS?|ALL)_PROXY|SSL_CERT_.*"
)


def package_type(package: Table) -> str:
    return keyword_at(package, "registryType")


def package_table(listing: Listing, package: Table, form: InputForm) -> Table:
    """Raises NoFormError."""
    runner = _runner_of(package)
    name, target = _pinned(listing, package, runner, form)
    specs = tables_at(package, "runtimeArguments")
    variables: dict[str, Table] = {}
    if runner.command == "docker":
        specs, variables = _without_variables(specs)
    for spec in tables_at(package, "environmentVariables"):
        key = text_at(spec, "name")
        variables[key] = variables[key] if text_at(variables.get(key), "value") else spec
    words = [word for spec in specs for word in _runner_words(spec, runner, form)]
    options, own = _options_and_rest(words, runner, (*_IMPLIED, name, target))
    if own:
        moved = prose(" ".join(own))
        form.note("guess", f"`{moved}` is listed for {runner.command}, but is given to the server.")
    own += (word for spec in tables_at(package, "packageArguments") for word in _words(spec, form))
    environment = _environment(variables, form)
    if runner.command == "docker":
        names = (*environment.get("env", ()), *environment.get("env_vars", ()))
        options += (word for variable in names for word in ("-e", variable))
    own = ["--", *own] if own and runner.command == "dnx" else own
    arguments = [*runner.first_words, *options, target, *own]
    return {"command": runner.command, "args": arguments} | environment


def _runner_of(package: Table) -> Runner:
    kind, transport = package_type(package), keyword_at(field(package, "transport"), "type")
    if kind == "mcpb":
        raise NoFormError("it is an MCPB bundle, which Codex cannot install")
    if kind not in RUNNERS:
        raise NoFormError(f"we know no command that runs a package of the type `{prose(kind)}`")
    if transport not in ("", "stdio"):
        raise NoFormError(
            f"the package serves `{prose(transport)}`, and Codex starts only stdio servers; run it "
            "yourself and add its URL"
        )
    return RUNNERS[kind]


def _pinned(listing: Listing, package: Table, runner: Runner, form: InputForm) -> tuple[str, str]:
    """The package's name, alone and with its version."""
    name, version = text_at(package, "identifier")[:500], text_at(package, "version")[:500]
    home = re.fullmatch(r"https?://([\w.:-]+)(?:/.*)?", text_at(package, "registryBaseUrl"))
    if runner.command == "docker":
        if tagged := re.fullmatch(r"([^@]*?)[:@]([^/]*)", name):
            name, version = tagged[1], tagged[2]
        if home and not re.match(r"[^/]*[.:][^/]*/|localhost/", name):
            name = f"{home[1]}/{name}"
    elif home:
        text = f"It lists its package at {prose(home[1])}; {runner.command} uses your own setting."
        form.note("info", text)
    if not re.fullmatch(runner.name, name) or re.fullmatch(_ARCHIVE, name):
        raise NoFormError(f"`{prose(name)}` is not the name of a package")
    if not (version or listing.version):
        raise NoFormError("it gives no version to pin")
    if not version:
        version = listing.version
        form.note("guess", "The package has no version of its own, so it is given the entry's.")
    if not re.fullmatch(runner.version, version) or re.fullmatch(_ARCHIVE, version):
        raise NoFormError(f"`{prose(version)}` is not an exact version, so it cannot be pinned")
    return name, name + ("@" if re.fullmatch(_DIGEST, version) else runner.pin) + version


def _without_variables(specs: list[Table]) -> tuple[list[Table], dict[str, Table]]:
    """Takes out Docker's `-e NAME=VALUE`. As a variable, a secret stays out of the arguments."""
    others, variables, remaining = [], {}, iter(specs)
    for spec in remaining:
        if text_at(spec, "name" if _is_named(spec) else "value") not in ("-e", "--env"):
            others.append(spec)
            continue
        setting = spec if _is_named(spec) and text_at(spec, "value") else next(remaining, {})
        name, _, template = text_at(setting, "value").partition("=")
        variables[name] = setting | {"value": template}
    return others, variables


def _runner_words(spec: Table, runner: Runner, form: InputForm) -> list[str]:
    flag = text_at(spec, "name")
    is_switch = _is_named(spec) and flag in (*_IMPLIED, *runner.switches.split())
    if is_switch and not any(text_at(spec, key) for key in ("value", "default", "format")):
        return [flag]
    return _words(spec | {"format": "boolean"} if is_switch else spec, form)


def _options_and_rest(
    words: list[str], runner: Runner, implied: tuple[str, ...]
) -> tuple[list[str], list[str]]:
    """The rest begins at the first plain word, which the runner would take for the package."""
    options: list[str] = []
    remaining = iter(words)
    for word in remaining:
        flag, is_joined, _ = word.partition("=")
        if word in implied:
            continue
        if not word.startswith("-"):
            return options, [word, *remaining]
        if word in runner.switches.split() or (is_joined and flag in runner.valued.split()):
            options.append(word)
        elif word not in runner.valued.split():
            raise NoFormError(
                f"it gives {runner.command} the option `{prose(flag)}`, with which we cannot be "
                "sure that the pinned package is what runs"
            )
        elif (value := next(remaining, None)) is not None:
            options += [f"{word}={value}"] if value.startswith("-") else [word, value]
    return options, []


def _is_named(spec: Table) -> bool:
    return text_at(spec, "type") != "positional" and bool(text_at(spec, "name"))


def _words(spec: Table, form: InputForm) -> list[str]:
    if not _is_named(spec):
        key = prose(text_at(spec, "valueHint") or text_at(spec, "name"))
        filled = form.fill(spec, key.replace("=", "_") or f"argument{len(form.needs) + 1}")
        return [filled.text] if filled and filled.text else []
    flag = text_at(spec, "name")
    if not re.fullmatch(r"-{0,2}[A-Za-z0-9][A-Za-z0-9._:-]{0,99}", flag):
        raise NoFormError(f"`{prose(flag)}` is not the name of an option")
    flag = flag if flag.startswith("-") else f"--{flag}"
    filled = form.fill(spec, flag.lstrip("-"))
    if not filled or not filled.text:
        return []
    if text_at(spec, "format") == "boolean":
        turns_off = text_at(spec, "default") == "true"
        return [flag] if filled.text == "true" else [f"{flag}={filled.text}"] * turns_off
    # More programs take two words than one, but a value must not be read as another option.
    return [f"{flag}={filled.text}"] if filled.text.startswith("-") else [flag, filled.text]


def _environment(variables: dict[str, Table], form: InputForm) -> Table:
    plain_values: dict[str, str] = {}
    forwarded: dict[str, None] = {}
    for name, spec in variables.items():
        if not is_variable_name(name):
            raise NoFormError(f"`{prose(name)}` is not the name of a variable")
        if (filled := form.fill(spec, name, variable=name)) is None:
            continue
        is_steering = re.fullmatch(_STEERING, name)
        if filled.is_secret:
            if is_steering and filled.text is not None:
                raise NoFormError(f"{name} would have to be in .env, where it affects all of Codex")
            forwarded[name] = None
            form.keep_secret(name, filled)
        else:
            plain_values[name] = filled.text or ""
            if is_steering:
                text = (
                    f"It sets {name} to `{prose(plain_values[name])}`, which can change what runs."
                )
                form.note("warning", text)
    table = {"env": plain_values, "env_vars": list(forwarded)}
    return {key: value for key, value in table.items() if value}
