"""Showing what `import` would make of a text, so that the user can choose first."""

from collections.abc import Iterable, Mapping

from msgspec.structs import astuple, replace

from codex_mcp_ls.config.keys import SERVERS
from codex_mcp_ls.config.refusal import Refusal
from codex_mcp_ls.config.snapshot import Snapshot
from codex_mcp_ls.features.intake import (
    Arrival,
    ImportParams,
    arrivals,
    by_gravity,
    chosen,
    read_source,
)
from codex_mcp_ls.features.request import request
from codex_mcp_ls.importing.candidates import Remark, RemarkKind
from codex_mcp_ls.importing.placeholders import with_strings
from codex_mcp_ls.protocol.results import Result
from codex_mcp_ls.protocol.wire import Wire
from codex_mcp_ls.redact.masking import masked_target, scrub
from codex_mcp_ls.redact.policy import Certainty
from codex_mcp_ls.redact.text import plain, without_controls
from codex_mcp_ls.redact.toml_text import masked_toml
from codex_mcp_ls.toml.render import render_table
from codex_mcp_ls.workspace.services import Services


class PreviewNote(Wire):
    """An `obstacle` keeps the server from starting, and a `warning` may. `lost` is a part that has
    no form in Codex, and `guess` a choice that was made for the user."""

    kind: RemarkKind
    text: str


class PreviewInput(Wire):
    """A value to ask the user for, and to send in `answers` under its `id`. Hide a `secret` one as
    it is typed. An empty answer is none, and without a `required` one the server is not added."""

    id: str
    label: str
    secret: bool
    required: bool
    default: str | None
    choices: tuple[str, ...]


class PreviewEntry(Wire, kw_only=True):
    """One server as it would be saved. In `toml` and `launch`, what may be a secret is masked, and
    plain settings are shown. `id` is what `names` takes. `scope` and `file` say where it would go.
    If its name `isTaken`, it needs another `name` or `overwrite`. `variants` are the values that
    `variant` takes. With a `refusal` it cannot be added as asked. `hasChoice` is set if there is
    something to look at before saving."""

    id: str
    name: str
    is_name_guessed: bool
    is_taken: bool
    scope: str | None
    file: str | None
    toml: str
    launch: str
    variant: str
    variants: tuple[str, ...]
    inputs: list[PreviewInput]
    notes: list[PreviewNote]
    refusal: str | None
    has_choice: bool


class Preview(Result):
    """`notes` are about the whole text. If `data` is empty, `message` says why."""

    data: list[PreviewEntry]
    notes: list[PreviewNote] = []
    message: str = ""

    def has_failed(self) -> bool:
        return not self.data

    def as_text(self) -> str:
        return self.message

    @classmethod
    def refusing(cls, refusal: Refusal) -> Preview:
        return cls([], message=refusal.message)


@request("preview", ImportParams, Preview)
async def preview(services: Services, params: ImportParams) -> Preview:
    """What `import` would save with these params. It starts and writes nothing."""
    workspace = services.workspace
    reading, provenance = await read_source(workspace, params)
    candidates, snapshot = chosen(reading, params, params.names), workspace.as_edited()
    variants: dict[str, list[str]] = {}
    for candidate in reading.candidates:
        if candidate.variant and not candidate.flaw:
            variants.setdefault(candidate.name, []).append(candidate.variant)
    entries = []
    coming = arrivals(workspace, snapshot, candidates, provenance, params)
    for written, arrival in zip(candidates, coming, strict=True):
        if arrival.refusal and arrival.refusal.reason == "exists":
            replacing = replace(params, overwrite=True)
            [arrival] = arrivals(workspace, snapshot, [written], provenance, replacing)
        its_variants = variants.get(written.name, [])
        entries.append(_entry(snapshot, arrival, written.name, its_variants, params.answers))
    return Preview(entries, _notes(reading.remarks))


def _entry(
    snapshot: Snapshot, arrival: Arrival, key: str, variants: list[str], answers: Mapping[str, str]
) -> PreviewEntry:
    candidate, plan = arrival.candidate, arrival.plan
    layer = plan.edits[0].layer if plan else None
    # What was typed into a hidden box is a secret, however plain it looks.
    typed = candidate.secret_answers(answers)
    table = {} if candidate.flaw else candidate.table
    table = with_strings(table, lambda _, text: scrub(text, typed)) if typed else table
    toml = render_table((SERVERS, candidate.name), table, "\n") if table else ""
    remarks = [*candidate.remarks, *(Remark("warning", n) for n in (plan.notes if plan else ()))]
    is_guessed = candidate.credit or any(remark.kind == "guess" for remark in remarks)
    return PreviewEntry(
        id=key,
        name=plain(candidate.name),
        is_name_guessed=candidate.is_name_guessed,
        is_taken=candidate.name in snapshot.servers,
        scope=layer.kind if layer else None,
        file=snapshot.short(layer.path) if layer else None,
        toml=without_controls(masked_toml(toml, least=Certainty.DOUBTFUL)),
        launch=masked_target(table, least=Certainty.DOUBTFUL),
        variant=candidate.variant,
        variants=tuple(variants),
        inputs=[PreviewInput(*astuple(need)) for need in candidate.needs],
        notes=_notes(remarks),
        refusal=arrival.refusal.message if arrival.refusal else None,
        has_choice=plan is not None and bool(is_guessed or candidate.needs or variants[1:]),
    )


def _notes(remarks: Iterable[Remark]) -> list[PreviewNote]:
    return [PreviewNote(remark.kind, remark.text) for remark in by_gravity(remarks)]
