"""Makes a candidate of each way in which a `server.json` says that its server can be run."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence

from codex_mcp_ls.config.servers import valid_name_for
from codex_mcp_ls.edits.plans import listed
from codex_mcp_ls.importing.candidates import Candidate, NeededValue, Reading, Remark
from codex_mcp_ls.importing.names import suggested_name
from codex_mcp_ls.importing.registry.inputs import InputForm, NoFormError, tables_at
from codex_mcp_ls.importing.registry.listings import Listing, prose
from codex_mcp_ls.importing.registry.packages import package_table, package_type
from codex_mcp_ls.importing.registry.remotes import remote_table, remote_type
from codex_mcp_ls.toml.document import Table

# Some entries list every option that their server has. Nobody wants to be asked for them all.
MAX_OPTIONAL_QUESTIONS = 5

# The less there is to install first, the better.
_PREFERENCE = {kind: rank for rank, kind in enumerate(("npm", "pypi", "remote", "oci", "nuget"))}

_Builder = Callable[[Listing, Table, InputForm], Table]


def read_listings(listings: Sequence[Listing], answers: Mapping[str, str]) -> Reading:
    """Of several versions of one server, the last is read."""
    candidates: list[Candidate] = []
    used: set[str] = set()
    for listing in {listing.name: listing for listing in listings}.values():
        name = local_name(listing)
        name = valid_name_for(listing.name) if name in used else name
        used.add(name)
        candidates += ways_to_run(listing, name, answers)
    return Reading(tuple(candidates))


def local_name(listing: Listing) -> str:
    """`io.github.acme/notes-mcp` is notes, and `com.acme/mcp` is acme."""
    namespace, _, server = listing.name.rpartition("/")
    path = f"{namespace.rpartition('.')[2]}/{server.replace('.', '-')}"
    return suggested_name({"args": [path]})


def ways_to_run(listing: Listing, name: str, answers: Mapping[str, str]) -> list[Candidate]:
    """Never empty. Those that have a form in Codex come first."""
    try:
        if listing.status == "deleted":
            raise NoFormError("the registry has deleted it, as it does with spam and malware")
        ways: list[tuple[str, _Builder, Table]] = [
            *((package_type(p), package_table, p) for p in tables_at(listing.server, "packages")),
            *((remote_type(r), remote_table, r) for r in tables_at(listing.server, "remotes")),
        ]
        if not ways:
            raise NoFormError("it lists no package and no address")
    except NoFormError as error:
        return [Candidate(name, {}, flaw=str(error))]
    seen = Counter[str]()
    candidates: list[Candidate] = []
    for kind, build, spec in sorted(
        ways, key=lambda way: _PREFERENCE.get(way[0], len(_PREFERENCE))
    ):
        variant = valid_name_for(prose(kind) or "unknown")
        seen[variant] += 1
        variant += f"-{seen[variant]}" if seen[variant] > 1 else ""
        candidate = _candidate(listing, name, variant, build, spec, answers)
        if candidates and (best := candidates[0]).flaw:
            text = f"Its {best.variant} variant has no Codex form: {best.flaw}."
            candidate = candidate.noting("lost", text)
        candidates.append(candidate)
    return sorted(candidates, key=lambda each: bool(each.flaw))


def _candidate(
    listing: Listing,
    name: str,
    variant: str,
    build: _Builder,
    spec: Table,
    answers: Mapping[str, str],
) -> Candidate:
    try:
        table = build(listing, spec, form := InputForm({}))
    except NoFormError as error:
        return Candidate(name, {}, variant=variant, flaw=str(error))
    # A wrong answer is no flaw, or another way would be taken in silence.
    objection = None
    try:
        table = build(listing, spec, form := InputForm(answers)) if answers else table
    except NoFormError as error:
        objection = str(error)
    asked, unasked = _questions(list(form.needs.values()), answers)
    remarks = [Remark("info", f"This is {listing.credit}."), *form.remarks]
    if listing.deprecation:
        remarks.append(Remark("warning", listing.deprecation))
    if unasked:
        remarks.append(Remark("info", f"It also takes the optional inputs {listed(unasked)}."))
    return Candidate(
        name,
        table,
        variant=variant,
        is_literal=True,
        remarks=tuple(remarks),
        needs=tuple(asked),
        stores=form.stores,
        credit=listing.credit,
        needs_consent=listing.is_served,
        objection=objection,
    )


def _questions(
    needs: list[NeededValue], answers: Mapping[str, str]
) -> tuple[list[NeededValue], list[str]]:
    optional = [need.id for need in needs if not (need.required or need.secret)]
    unasked = [key for key in optional if key not in answers]
    unasked = unasked if len(optional) > MAX_OPTIONAL_QUESTIONS else []
    asked = [need for need in needs if need.id not in unasked]
    return sorted(asked, key=lambda need: (not need.required, not need.secret)), unasked
