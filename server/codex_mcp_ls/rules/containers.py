"""Servers that run in a container, and whose options cut them off from Codex."""

import re
from collections.abc import Iterator

from codex_mcp_ls.rules.command_words import ENGINE, ENGINE_WRAPPER
from codex_mcp_ls.rules.findings import Finding, Fix, Rule
from codex_mcp_ls.rules.rule_inputs import Subject
from codex_mcp_ls.toml.changes import Remove, Set

CONTAINER_STDIN = Rule(
    "container-stdin",
    "warning",
    "Codex talks to a server through its standard input, which `docker run`, `docker exec` and "
    "their kin close unless they get `-i`. With `-d` they detach, and with `-t` they want a "
    "terminal.",
    "Adds `-i`, or removes the option.",
    '[mcp_servers.notes]\ncommand = "docker"\nargs = ["run", "--rm", "notes"]\n',
)
RULES = (CONTAINER_STDIN,)

_LONG_FORMS = {"--interactive": "i", "--tty": "t", "--detach": "d"}
# Any other option is taken to have a value.
_SWITCHES = """--rm --init --privileged --read-only --publish-all --quiet --no-healthcheck --replace
--oom-kill-disable --sig-proxy --use-api-socket --debug --tls --tlsverify --remote""".split()
_HARM = {
    "d": "With `-d` the container detaches, so Codex cannot talk to the server.",
    "t": "With `-t` the container wants a terminal, and Codex gives it a pipe.",
}


def check_container(subject: Subject) -> Iterator[Finding]:
    command, arguments = subject.command, subject.arguments
    if arguments != subject.server.settings.get("args"):
        return
    if (verb := _verb_index(command, arguments)) is None:
        return
    options = dict(_options(arguments, verb + 1))
    if "i" not in "".join(options.values()):
        message = "Without `-i` the container's input is closed, so the server ends at once."
        added = [*arguments[: verb + 1], "-i", *arguments[verb + 1 :]]
        fix = Fix("Add `-i`", [Set(subject.path("args"), added)])
        cure = f'Add "-i" after "{arguments[verb]}" in `args`.'
        path = subject.path("args", verb)
        yield CONTAINER_STDIN.at(subject.file, path, message, fix, on_value=True, cure=cure)
    for index, letters in options.items():
        for letter in sorted(_HARM.keys() & set(letters)):
            path, word = subject.path("args", index), arguments[index]
            rest = "-" if word.startswith("--") else word.replace(letter, "", 1)
            fix = Fix(f"Remove `-{letter}`", [Remove(path) if rest == "-" else Set(path, rest)])
            cure = f"Take `-{letter}` out of `args`."
            yield CONTAINER_STDIN.at(
                subject.file, path, _HARM[letter], fix, on_value=True, cure=cure
            )


def _verb_index(command: str, arguments: list[str]) -> int | None:
    """Where `run` or `exec` stands. `docker compose run` keeps its input open by itself."""
    if ENGINE.fullmatch(command):
        start = 0
    elif ENGINE_WRAPPER.fullmatch(command):
        engines = (index + 1 for index, word in enumerate(arguments) if ENGINE.fullmatch(word))
        start = next(engines, len(arguments))
    else:
        return None
    index = max((index + 1 for index, _ in _options(arguments, start)), default=start)
    index += arguments[index : index + 1] == ["container"]
    return index if arguments[index : index + 1] in (["run"], ["exec"]) else None


def _options(arguments: list[str], start: int) -> Iterator[tuple[int, str]]:
    """The words up to the first that is no option or value, each with the switches that it sets."""
    wants_value = False
    for index, word in enumerate(arguments[start:], start):
        name, equals, value = word.partition("=")
        if word.startswith("--"):
            wants_value = not equals and name not in _SWITCHES and name not in _LONG_FORMS
            letters = _LONG_FORMS.get(name, "")
        elif short := re.match(r"-([ditPqD]*+)(.*)", word):
            wants_value, letters = len(short[2]) == 1, short[1]
        elif wants_value:
            wants_value, letters = False, ""
        else:
            return
        is_off = value == "false" and (name in _LONG_FORMS or name == f"-{letters}")
        yield index, letters[:-1] if is_off else letters
