"""Freezes the structure of every typed message, independently of Python names and docstrings."""

import json

import msgspec
from msgspec import inspect

from codex_mcp_ls.features.catalog import REQUESTS
from codex_mcp_ls.lsp import commands
from codex_mcp_ls.protocol.methods import DID_CHANGE_DIRTY, DID_CHANGE_STATUS, PREFIX
from codex_mcp_ls.protocol.params import DirtyChange, Options
from codex_mcp_ls.protocol.status import StatusChange
from tests.formats.snapshots import assert_matches_listing

JSON_TYPE_NAMES = {
    inspect.AnyType: "any",
    inspect.BoolType: "boolean",
    inspect.DictType: "map",
    inspect.FloatType: "number",
    inspect.IntType: "integer",
    inspect.ListType: "array",
    inspect.LiteralType: "enum",
    inspect.NoneType: "null",
    inspect.StrType: "string",
    inspect.StructType: "object",
    inspect.VarTupleType: "array",
}


def describe_type(info, is_input, path="$", presence=""):
    """Yield one line for the value at `path`, and one for each nested field and enum value."""
    members = info.types if isinstance(info, inspect.UnionType) else [info]
    yield f"{path}: {' | '.join(sorted(map(get_json_type_name, members)))}{presence}"
    for member in members:
        match member:
            case inspect.LiteralType():
                yield from (f"{path}: value {json.dumps(value)}" for value in member.values)
            case inspect.ListType() | inspect.VarTupleType():
                yield from describe_type(member.item_type, is_input, f"{path}[]")
            case inspect.DictType():
                yield from describe_type(member.value_type, is_input, f"{path}.*")
            case inspect.StructType():
                yield from describe_fields(member, is_input, path)


def get_json_type_name(info):
    return "tuple" if getattr(info, "array_like", False) else JSON_TYPE_NAMES[type(info)]


def describe_fields(info, is_input, path):
    """Include the defaults of input fields only: a result's default may be English text."""
    omits_defaults = info.cls.__struct_config__.omit_defaults
    fields = zip(info.fields, msgspec.structs.fields(info.cls), strict=True)
    for index, (field, declaration) in enumerate(fields):
        presence = ""
        if declaration.default is msgspec.UNSET:
            presence = ", optional"
        elif is_input and not field.required:
            has_factory = field.default_factory is not msgspec.NODEFAULT
            default = field.default_factory() if has_factory else field.default
            presence = f", default {json.dumps(default)}"
        elif omits_defaults and not field.required:
            presence = ", optional"
        suffix = f"[{index}]" if info.array_like else f".{field.encode_name}"
        yield from describe_type(field.type, is_input, path + suffix, presence)


def test_message_types_match_the_saved_schema():
    input_types = {
        "initializationOptions": Options,
        f"{DID_CHANGE_DIRTY} params": DirtyChange,
        f"{commands.RUN} argument": commands.Run,
        f"{commands.AFTER_EDIT} argument": commands.AfterEdit,
    }
    output_types = {f"{DID_CHANGE_STATUS} params": StatusChange}
    for name, request in REQUESTS.items():
        input_types[f"{PREFIX}{name} params"] = request.params
        output_types[f"{PREFIX}{name} result"] = request.result
    schema = {
        heading: set(describe_type(inspect.type_info(message_type), heading in input_types))
        for heading, message_type in (input_types | output_types).items()
    }
    assert_matches_listing("wire-schema.txt", schema)
