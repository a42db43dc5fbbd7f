"""The `codexMcp/` types in TypeScript and Lua, made from the Python ones."""

import inspect
import json
import textwrap
from typing import NamedTuple

import msgspec
from msgspec import inspect as types

from codex_mcp_ls.features.catalog import REQUESTS
from codex_mcp_ls.protocol.methods import PREFIX
from codex_mcp_ls.protocol.params import DirtyChange, Options, Params
from codex_mcp_ls.protocol.status import StatusChange
from codex_mcp_ls.protocol.wire import Wire

NOTICE = "Generated from the server's types: uv run python -m tests.tools.make_docs"


class Language(NamedTuple):
    prefix: str
    scalars: dict[str, str]
    mapping: str
    anything: str


_SCALARS = {"Str": "string", "Bool": "boolean", "Int": "number", "Float": "number"}
TYPESCRIPT = Language("", _SCALARS | {"None": "null"}, "Record", "unknown")
LUA = Language("codexmcp.", _SCALARS | {"Int": "integer", "None": "nil"}, "table", "any")


def interfaces():
    """Each type's name, description and TypeScript."""
    for kind in _all_types():
        base = _base(kind)
        lines = [f"interface {kind.__name__}{f' extends {base}' if base else ''} {{"]
        for field, is_optional in _own_fields(kind):
            default = " // true by default" if field.default is True else ""
            spelled = _spell(field.type, TYPESCRIPT)
            lines.append(f"  {field.encode_name}{'?' * is_optional}: {spelled};{default}")
        yield kind.__name__, _description(kind), "\n".join([*lines, "}"])


def typescript():
    yield f"// {NOTICE}\n"
    for _, description, interface in interfaces():
        yield from ["/**", *_wrapped(description, " * "), " */"] if description else ()
        yield f"export {interface}\n"
    yield "/** Every request, by its method. */\nexport interface Methods {"
    for name, request in REQUESTS.items():
        kinds = f"params: {request.params.__name__}; result: {request.result.__name__}"
        yield f'  "{PREFIX}{name}": {{ {kinds} }};'
    yield "}"


def lua():
    yield f"---@meta\n--- {NOTICE}\n--- The plugin reads a null as absent.\n"
    for kind in _all_types():
        yield from _wrapped(_description(kind), "--- ")
        base = _base(kind)
        yield f"---@class codexmcp.{kind.__name__}{f': codexmcp.{base}' if base else ''}"
        for field, is_optional in _own_fields(kind):
            yield f"---@field {field.encode_name}{'?' * is_optional} {_spell(field.type, LUA)}"
        yield ""
    yield "---@alias codexmcp.Method"
    yield from (f'---| "{name}"' for name in REQUESTS)


def _all_types():
    found = {}

    def visit(info):
        if isinstance(info, types.StructType):
            for kind in reversed(info.cls.__mro__[: info.cls.__mro__.index(Wire)]):
                assert found.setdefault(kind.__name__, kind) is kind, kind
            parts = [field.type for field in info.fields]
        else:
            inner = (getattr(info, name, None) for name in ("item_type", "value_type"))
            parts = [*getattr(info, "types", ()), *filter(None, inner)]
        for part in parts:
            visit(part)

    requests = REQUESTS.values()
    for root in (
        Options,
        *(r.params for r in requests),
        *(r.result for r in requests),
        StatusChange,
        DirtyChange,
    ):
        visit(types.type_info(root))
    return found.values()


def _base(kind):
    return None if kind.__base__ is Wire else kind.__base__.__name__


def _description(kind):
    return " ".join(inspect.cleandoc(vars(kind).get("__doc__") or "").split())


def _wrapped(text, indent):
    return textwrap.wrap(text, 100, initial_indent=indent, subsequent_indent=indent)


def _own_fields(kind):
    """A client may leave out a param that has a default. The server leaves out what is unset."""
    defaults = {field.name: field.default for field in msgspec.structs.fields(kind)}
    is_input = issubclass(kind, Params | Options)
    for field in types.type_info(kind).fields:
        if field.name not in kind.__base__.__struct_fields__:
            yield field, not field.required if is_input else defaults[field.name] is msgspec.UNSET


def _spell(info, language):
    match info:
        case types.UnionType():
            return " | ".join(_spell(member, language) for member in info.types)
        case types.LiteralType():
            return " | ".join(map(json.dumps, info.values))
        case types.ListType() | types.VarTupleType():
            item = _spell(info.item_type, language)
            return f"({item})[]" if " | " in item else f"{item}[]"
        case types.DictType():
            return f"{language.mapping}<string, {_spell(info.value_type, language)}>"
        case types.StructType():
            return language.prefix + info.cls.__name__
    return language.scalars.get(type(info).__name__.removesuffix("Type"), language.anything)
