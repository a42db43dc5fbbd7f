"""The one check that every change passes, whether it goes to a disk, a buffer or another host."""

from collections.abc import Callable, Mapping, Sequence

from msgspec import Struct

from codex_mcp_ls.config.keys import OTHER_SETTINGS, SERVERS
from codex_mcp_ls.config.layers import SHARED, Layer, LayerReader
from codex_mcp_ls.config.refusal import Refusal
from codex_mcp_ls.config.requirements import Requirements
from codex_mcp_ls.config.resolver import Resolver
from codex_mcp_ls.config.snapshot import Snapshot
from codex_mcp_ls.edits.file_changes import FileChange, file_changes
from codex_mcp_ls.edits.following import followed
from codex_mcp_ls.edits.places import (
    TRUST_KEYS,
    Place,
    other_places,
    reads_any,
    remote_places,
)
from codex_mcp_ls.edits.plans import (
    FILES,
    Mended,
    Plan,
    ProblemKey,
    Removed,
    Renamed,
    Switched,
    listed,
)
from codex_mcp_ls.edits.promises import Comparison, check_promises
from codex_mcp_ls.edits.reach import needs_survey, reaches_other_projects, touched_by
from codex_mcp_ls.edits.set_files import followed_into_sets
from codex_mcp_ls.edits.sharing import check_shared
from codex_mcp_ls.edits.stored_variables import (
    check_delivery,
    check_other_readers,
    check_still_read,
    restart_note,
)
from codex_mcp_ls.edits.survey import MAX_FOLDERS, Surveyor
from codex_mcp_ls.redact.text import plain
from codex_mcp_ls.toml.document import Document, Table
from codex_mcp_ls.toml.locator import KeyPath

_MODELLED_KINDS = ("boolean", "enum")


class Basis(Struct, frozen=True):
    """What a plan was made from, and the means of checking it.

    `texts` are the buffers that stand in for the disk, by real path. Without a `surveyor` the
    files are another host's. `codex_loads` asks the installed Codex about a merged config, and
    gives None if it cannot be asked. `open_file` is a real path that may be edited in its buffer
    even if it is read-only.
    """

    snapshot: Snapshot
    texts: Mapping[str, Document]
    reader: LayerReader
    surveyor: Surveyor | None
    codex_loads: Callable[[Table], bool | None] = lambda _: None
    open_file: str | None = None


class CheckedPlan(Struct, frozen=True):
    """A plan that may be carried out, with the files that it really changes. See `check_plan`.

    `names` are the servers to tell a running Codex about. `mended` are the reasons for Codex to
    refuse its config, in any place, that are now gone.
    """

    plan: Plan
    files: Sequence[FileChange]
    summary: str
    notes: Sequence[str]
    question: str | None
    names: Sequence[str]
    mended: Sequence[ProblemKey]

    @property
    def message(self) -> str:
        return self.summary + "".join(n if n.startswith("\n") else f" {n}" for n in self.notes)


def check_plan(plan: Plan, basis: Basis) -> CheckedPlan:
    """Refuses a plan that would break Codex anywhere, or do other than it says.

    It changes no shared state, so a slow check may run in a thread. See `reach.needs_survey`.
    """
    check = _Check(plan, basis)
    checked = check.run()
    if check.needs_whole_survey and basis.surveyor and basis.surveyor.may_pass_limit:
        return _Check(plan, basis, passes_limit=True).run()
    return checked


class _Check:
    """The steps of one check, and what they learn on the way.

    It `needs_whole_survey` if the survey was cut short, and the change could harm a file beyond.
    """

    def __init__(self, plan: Plan, basis: Basis, passes_limit: bool = False) -> None:
        self.passes_limit, self.is_cut_short, self.needs_whole_survey = passes_limit, False, False
        self.plan, self.basis, self.snapshot = plan, basis, basis.snapshot
        self.is_switch = not needs_survey(plan, self.snapshot)
        self.disk = self.snapshot.disk.copy()
        self.resolver = Resolver(self.snapshot.context)
        self.resolver.installed = self.snapshot.installed
        self.notes: list[str] = []
        self.mended: set[ProblemKey] = set()
        self.activated: set[str] = set()
        self.relapse: str | None = None

    def run(self) -> CheckedPlan:
        snapshot, basis = self.snapshot, self.basis
        if self.plan.stores and basis.surveyor is None:
            raise Refusal("remote", "The `.env` of a Codex on another host cannot be changed.")
        if self.plan.stores:
            self.notes.append(restart_note(snapshot))
        self.files = file_changes(self.plan, snapshot, basis.texts, basis.open_file)
        if self.plan.kind == "recoding":
            return self._result([])
        self.touched = touched_by(self.plan, self.files)
        here = Place("", snapshot.context, snapshot.layers)
        elsewhere = [] if self.is_switch or not self.files else self._other_places()
        asked = self.plan
        self.plan = followed_into_sets(followed(asked, [here, *elsewhere]), snapshot)
        if len(self.plan.edits) > len(asked.edits):
            self.files = file_changes(self.plan, snapshot, basis.texts, basis.open_file)
        self.texts = {file.real: file.new for file in self.files}
        names = self._judge(here, elsewhere) if self.files else []
        return self._result(names)

    def _other_places(self) -> list[Place]:
        snapshot, basis = self.snapshot, self.basis
        if basis.surveyor is None:
            return list(remote_places(snapshot))
        if snapshot.context.stand_in:
            return []
        is_wide = reaches_other_projects(self.plan, snapshot)
        survey = basis.surveyor.take(snapshot, is_wide, self.passes_limit)
        self.is_cut_short = not survey.is_whole
        self.disk.seen = survey.disk.seen | self.disk.seen
        if self.plan.stores:
            check_other_readers(self.plan, snapshot, survey.files)
        for dotenv in (file for file in self.files if file.kind == "dotenv"):
            layers = (*snapshot.layers, *survey.files)
            check_still_read(dotenv, snapshot, layers, self.touched.names)
        edited = {file.real for file in self.files}

        def matters(layer: Layer) -> bool:
            return layer.real in edited or self.touched.is_in(layer)

        return list(other_places(snapshot, survey, basis.reader, self.disk, basis.texts, matters))

    def _judge(self, here: Place, elsewhere: list[Place]) -> list[str]:
        """Gives the names of the servers that change here."""
        plan, own = self.plan, self._compare(here)
        promises = dict(plan.promises)
        if plan.kind != "request":
            new_names = own.after.servers.keys() - own.before.servers.keys()
            promises = dict.fromkeys(new_names, Mended()) | promises
        # A text with syntax errors does not tell which servers it holds.
        is_known = not any(file.old.errors for file in self.files if file.kind != "dotenv")
        for place in (here, *(place for place in elsewhere if reads_any(place, self.texts))):
            comparison = own if place is here else self._compare(place)
            # A request is refused for a broken promise first, and a repair for what it breaks.
            if plan.kind == "request" and not _activates(comparison):
                check_promises(promises, comparison, own.after)
            self._check_loading(place, comparison)
            if self.is_cut_short and self._could_harm_unseen(comparison):
                self.needs_whole_survey = True
            if plan.stores and not place.is_teammate:
                check_delivery(plan, comparison)
            if plan.question and _activates(comparison):
                old, new = (
                    {x.path for x in s.active if x.data}
                    for s in (comparison.before, comparison.after)
                )
                self.activated |= new - old - self.snapshot.files.keys()
            if is_known and plan.kind == "repair" and not _activates(comparison):
                check_promises(promises, comparison, own.after)
        for name, promise in promises.items():
            if isinstance(promise, Removed) and (left := own.after.servers.get(name)):
                origin = own.after.place(left.origin.path, left.key)
                self.notes.append(f"{plain(name)} is still defined in {origin}.")
        # A reload would start the server anew without a variable that Codex has yet to read.
        return [] if plan.stores else own.changed_names()

    def _could_harm_unseen(self, comparison: Comparison) -> bool:
        """Trust brings such files in, and `.env` and the features reach into them."""
        has_variables = any(file.kind == "dotenv" for file in self.files)
        is_general = has_variables or not self.touched.keys.isdisjoint({*TRUST_KEYS, "features"})
        return is_general or comparison.moves_foundations()

    def _compare(self, place: Place) -> Comparison:
        edited = {layer.path for layer in place.layers if layer.real in self.texts}
        old, new = list(place.layers), self._edited_layers(place)
        if [x.path for x in old if x.active] == [x.path for x in new if x.active]:
            servers = (self.snapshot.servers[name] for name in self.plan.promises)
            with_plugins = not self.is_switch or any(server.plugin_id for server in servers)
            old, new = ([self.touched.part_of(x, with_plugins) for x in y] for y in (old, new))
        before, after = self._resolve(old), self._resolve(new, is_after=True)
        return Comparison(place.label, before, after, edited)

    def _edited_layers(self, place: Place) -> list[Layer]:
        grants = (x for x in place.layers if x.kind != "project" and x.real in self.texts)
        has_projects = any(layer.kind == "project" for layer in place.layers)
        if self.touched.keys & TRUST_KEYS and has_projects and self.basis.surveyor and any(grants):
            texts = {**self.basis.texts, **self.texts}
            return self.basis.reader.stack(place.context, self.disk, texts)
        return self._with_new_texts(place.layers)

    def _with_new_texts(self, layers: Sequence[Layer]) -> list[Layer]:
        return [x.holding(self.texts[x.real]) if x.real in self.texts else x for x in layers]

    def _resolve(self, layers: Sequence[Layer], is_after: bool = False) -> Snapshot:
        requirements = self.snapshot.requirements
        if is_after:
            requirements = Requirements(self._with_new_texts(requirements.layers))
        return self.resolver.combine(
            layers, requirements, self.disk if self.basis.surveyor else None
        )

    def _check_loading(self, place: Place, comparison: Comparison) -> None:
        before, after, kind = comparison.before, comparison.after, self.plan.kind
        # A problem that a renamed server had before is no new one.
        promises = self.plan.promises.items()
        was: dict[KeyPath, KeyPath] = {
            (SERVERS, p.to): (SERVERS, name) for name, p in promises if isinstance(p, Renamed)
        }
        old, new = (
            {(p.code, was.get(p.path[:2], p.path[:2]) + p.path[2:]): p for p in snapshot.problems}
            for snapshot in (before, after)
        )
        self.mended |= old.keys() - new.keys()
        where = f" {place.label}" if place.label else ""
        arisen = [problem for key, problem in new.items() if key not in old]
        problem = next((p for p in arisen if (p.code, p.path) not in self.plan.tolerates), None)
        if arisen and not problem and not place.is_teammate:
            self.relapse = self.relapse or f"Codex now refuses its config again{where}."
        doubted = None if problem or place.is_teammate else _unmodelled_key(comparison)
        if (problem or doubted) and (kind == "repair" or doubted):
            whole = self._resolve(place.layers)
            if not whole.loads:
                return
        if problem:
            message = f"Codex would then refuse its config{where}. {after.describe(problem)}"
            raise Refusal("wouldBreak", message)
        if doubted and kind == "repair":
            self._ask_codex(place, doubted)

    def _ask_codex(self, place: Place, key: str) -> None:
        old, new = (self._resolve(x).merged() for x in (place.layers, self._edited_layers(place)))
        # Codex is asked in a scratch home, where it cannot try the files that a config names.
        names_file = key.endswith(("_file", "_catalog_json", "_endpoint"))
        loads = None if names_file else self.basis.codex_loads(new)
        if loads is None:
            raise Refusal("wouldBreak", f"Codex may refuse this `{key}`, and cannot be asked.")
        if not loads and self.basis.codex_loads(old):
            raise Refusal("wouldBreak", f"Codex would then refuse its config, because of `{key}`.")

    def _result(self, changed_names: list[str]) -> CheckedPlan:
        plan, short = self.plan, self.snapshot.short
        paths = [file.path for file in self.files] or [edit.layer.path for edit in plan.edits]
        files = listed([short(path) for path in paths])
        shared = [short(file.path) for file in self.files if file.kind in SHARED]
        warning = []
        if shared:
            subject = "That file" if len(self.files) == 1 else listed(shared)
            verb = "is" if len(shared) == 1 else "are"
            warning = [f"{subject} {verb} shared with everyone who uses the project."]
        questions = (
            [" ".join([plan.question.replace(FILES, files), *warning])] if plan.question else []
        )
        if self.activated:
            questions.append(f"It also brings in {listed(sorted(map(short, self.activated)))}.")
        for file in self.files if plan.kind in ("request", "repair") and not self.is_switch else ():
            if file.kind == "project":
                old, new = file.old, file.new
                questions += filter(
                    None, [check_shared(old.values, new.values, short(file.path), old.text)]
                )
        if self.needs_whole_survey:
            questions.append(
                f"This could stop Codex in a folder with its own .codex, and there are more than "
                f"{MAX_FOLDERS:,} folders to look through. Search them all first? It may be slow."
            )
        question = "\n".join(questions) or None
        switched = [name for name, p in plan.promises.items() if isinstance(p, Switched)]
        return CheckedPlan(
            plan,
            self.files,
            plan.summary.replace(FILES, files),
            [*warning, *self.notes, *plan.notes, *filter(None, [self.relapse])],
            question,
            list(dict.fromkeys([*switched, *changed_names])),
            sorted(self.mended, key=repr),
        )


def _activates(comparison: Comparison) -> bool:
    """Whether the change is one of trust, which brings in or takes out whole files."""
    before, after = comparison.before, comparison.after
    return [layer.path for layer in before.active] != [layer.path for layer in after.active]


def _unmodelled_key(comparison: Comparison) -> str | None:
    """A top-level key that gains a value of which we know no more than its type."""
    keys = {key for layer in comparison.after.active for key in layer.values}
    for key in sorted(keys & OTHER_SETTINGS.keys()):
        old, new = comparison.before.value((key,)), comparison.after.value((key,))
        if OTHER_SETTINGS[key].kind not in _MODELLED_KINDS and _gains(old, new):
            return key
    return None


def _gains(old: object, new: object) -> bool:
    if isinstance(old, dict) and isinstance(new, dict):
        return any(_gains(old.get(key), value) for key, value in new.items())
    return old != new
