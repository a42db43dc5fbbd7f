"""Turns the global options into what the core takes."""

from argparse import Namespace

from codex_mcp_ls.config.context import Context, make_context
from codex_mcp_ls.protocol.params import Options


def context_of(arguments: Namespace) -> Context:
    return make_context(arguments.cd, arguments.profile, arguments.config)


def options_of(arguments: Namespace) -> Options:
    return Options(
        codex_path=arguments.codex,
        remote_url=arguments.remote,
        remote_token_variable=arguments.remote_auth_token_env,
        registry_url=getattr(arguments, "registry", ""),
        ignore_rules=tuple(getattr(arguments, "ignore", ())),
    )
