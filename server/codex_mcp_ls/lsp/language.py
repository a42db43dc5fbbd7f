"""Completion, hover, definitions, symbols and rename."""

from pathlib import Path

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from codex_mcp_ls.config.layers import FILELESS
from codex_mcp_ls.config.refusal import Refusal
from codex_mcp_ls.config.servers import Server
from codex_mcp_ls.edits.checking import check_plan
from codex_mcp_ls.edits.entries import plan_rename
from codex_mcp_ls.features.completion import complete
from codex_mcp_ls.features.hover import hover, key_under, server_at
from codex_mcp_ls.features.set_completion import complete_in_sets
from codex_mcp_ls.lsp.editor import Editor
from codex_mcp_ls.lsp.light_types import LightSymbol
from codex_mcp_ls.lsp.offered_edits import basis_in, workspace_edit
from codex_mcp_ls.lsp.open_files import FileView
from codex_mcp_ls.lsp.positions import TOP
from codex_mcp_ls.redact.text import plain
from codex_mcp_ls.toml.locator import Span

_TAKES_SYMBOL_TREES = "text_document.document_symbol.hierarchical_document_symbol_support"
_ITEM_KINDS = {
    "key": types.CompletionItemKind.Property,
    "name": types.CompletionItemKind.Module,
    "value": types.CompletionItemKind.Value,
    "snippet": types.CompletionItemKind.Snippet,
}


def completion(editor: Editor, view: FileView, offset: int) -> list[types.CompletionItem]:
    suggest = complete_in_sets if view.holds_sets else complete
    span, suggestions = suggest(view.workspace, view.layer, offset)
    takes_snippets = editor.client.can("text_document.completion.completion_item.snippet_support")
    text, replaced = view.positions.text, view.positions.range(span)
    if replaced.start.line != replaced.end.line:
        return []
    quote = text[span[0]] if text.startswith(('"', "'"), span[0]) else ""
    items = []
    for index, suggestion in enumerate(suggestions):
        snippet = suggestion.snippet if takes_snippets else None
        form = types.InsertTextFormat.Snippet if snippet else types.InsertTextFormat.PlainText
        items.append(
            types.CompletionItem(
                label=suggestion.label,
                kind=_ITEM_KINDS[suggestion.kind],
                detail=suggestion.detail,
                sort_text=f"{index:05}",
                filter_text=quote + suggestion.label,
                insert_text_format=form,
                text_edit=types.TextEdit(replaced, snippet or suggestion.text),
            )
        )
    return items


def hovering(_: Editor, view: FileView, offset: int) -> types.Hover | None:
    under = key_under(view.layer.document, offset)
    text = under and hover(view.workspace, view.layer, under[0])
    if not under or not text:
        return None
    contents = types.MarkupContent(types.MarkupKind.PlainText, text)
    return types.Hover(contents, view.positions.range(under[1]))


def definition(editor: Editor, view: FileView, offset: int) -> list[types.Location]:
    """The same key in the other layers, highest first; failing that, the server's entries."""
    snapshot, under = view.snapshot, key_under(view.layer.document, offset)
    server = under and server_at(snapshot, under[0])
    if not under or not server:
        return []
    skipped = (view.layer.path, *FILELESS)
    others = [layer for layer in reversed(snapshot.files.values()) if layer.path not in skipped]
    for path in (under[0], server.key):
        spans = [(layer, layer.document.key_span(path)) for layer in others if layer.active]
        if locations := [editor.files.location(layer, span) for layer, span in spans if span]:
            return locations
    if server.plugin_id:
        return [types.Location(Path(server.origin.path).as_uri(), TOP)]
    return [editor.files.location(view.layer, view.layer.document.key_span(server.key) or under[1])]


def symbols(editor: Editor, view: FileView) -> list[LightSymbol] | list[types.SymbolInformation]:
    """A client that takes no tree of symbols gets LSP's older, flat form."""
    document, positions, kind = view.layer.document, view.positions, types.SymbolKind.Object
    is_tree = editor.client.can(_TAKES_SYMBOL_TREES)
    tree, flat = [], []
    for server, entry in view.server_entries():
        name = plain(server.name).strip() or '""'
        span = entry.start, document.table_end(entry.start) if entry.kind == "header" else entry.end
        if is_tree:
            name_span = entry.key_span(len(server.key) - 1) or (entry.start, entry.end)
            ranges = positions.light_range(span), positions.light_range(name_span)
            tree.append(LightSymbol(name, "on" if server.enabled else "off", kind, *ranges))
        else:
            location = types.Location(view.file.uri, positions.range(span))
            flat.append(types.SymbolInformation(name=name, kind=kind, location=location))
    return tree or flat


def prepare_rename(_: Editor, view: FileView, offset: int) -> types.PrepareRenamePlaceholder | None:
    named = _server_name_at(view, offset)
    return named and types.PrepareRenamePlaceholder(view.positions.range(named[1]), named[0].name)


def rename(
    editor: Editor, view: FileView, offset: int, new_name: str
) -> types.WorkspaceEdit | None:
    if (named := _server_name_at(view, offset)) is None:
        return None
    basis = basis_in(view)
    try:
        checked = check_plan(plan_rename(basis.snapshot, named[0], new_name), basis)
        edit = workspace_edit(editor, view, checked)
    except Refusal as refusal:
        raise JsonRpcException(refusal.message, types.LSPErrorCodes.RequestFailed) from None
    if checked.notes or len(checked.files) > 1:
        editor.client.show(checked.message, is_failure=bool(checked.plan.notes))
    return edit


def _server_name_at(view: FileView, offset: int) -> tuple[Server, Span] | None:
    under = key_under(view.layer.document, offset)
    server = under and server_at(view.snapshot, under[0])
    return (server, under[1]) if under and server and under[0] == server.key else None
